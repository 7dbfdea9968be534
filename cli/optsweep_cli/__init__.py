"""The `optsweep` command."""
