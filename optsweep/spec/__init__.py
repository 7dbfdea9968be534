"""What describes a sweep: its spec and its list of cells, as models and as text."""
