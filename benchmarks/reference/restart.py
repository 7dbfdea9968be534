from benchmarks.reference.gd import run

__all__ = ["run"]
