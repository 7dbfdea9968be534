"""Turning sweeps into tasks, and their results into stored runs."""
