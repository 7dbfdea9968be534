"""The engine: it runs cells in batches, and counts, records and ends their runs."""
