from benchmarks.baselines.gd import run

__all__ = ["run"]
