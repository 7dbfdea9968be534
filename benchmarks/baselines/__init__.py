"""Each batched method as a careful NumPy user writes it: float64, batched over runs, no recording.

A module is named after its method, and has `run(f, x, N, steps, rng, **params)`. It takes a
function of `benchmarks.baselines.functions` and the start (runs, points, m), and returns the end.
"""
