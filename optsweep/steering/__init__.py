"""Searches that choose a sweep's next cells from the runs that it has.

Each decision follows from the plan, the stored runs and the seed, and is taken when all the runs
that were asked for are in. So neither a crash nor the number of workers changes it.

`rounds.advanced` asks the `base.Steering` of a plan's question for the next step of each search,
given the outcomes that `judging.Judge` makes of the stored runs. `tuning`, `threshold` and
`tuned_threshold` steer the questions of those names in `optsweep.planning.questions`.
"""
