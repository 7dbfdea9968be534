"""Searches that choose a sweep's next cells from the runs that it has.

Each decision follows from the plan, the stored runs and the seed, and is taken when all the runs
that were asked for are in. So neither a crash nor the number of workers changes it.
"""
