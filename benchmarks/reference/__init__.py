"""Each batched method as a careful NumPy user writes it: float64, batched over runs, no recording.

It is the benchmarks' baseline and, given the engine's random numbers, the tests' oracle.

A module is named after its method, and has `run(f, x, N, steps, rng, **params)`. It takes a
function of `benchmarks.reference.functions`, the start (runs, points, m) and the range of steps,
and returns the end.
"""
