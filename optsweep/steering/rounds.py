"""Advance all the searches of a plan."""

import itertools
from collections.abc import Callable, Mapping

from optsweep.spec.placing import Request
from optsweep.spec.plan import Plan, Search
from optsweep.steering import thresholds, tuning
from optsweep.steering.outcome import Outcome, Placed


def advanced(
    plan: Plan, outcomes: Mapping[str, Outcome], place: Callable[[list[Request]], Placed]
) -> Plan:
    """Take each open search one round further. `place` may be slow, and serves them all at once."""
    searches, step = plan.searches(), thresholds.step if plan.spec.threshold else tuning.step
    moves = {
        key: step(plan.spec, entries, trials, outcomes)
        for key, (entries, trials) in searches.items()
        if any(entry.ahead for entry in entries)
    }
    answers: dict[int, Placed | None] = dict.fromkeys(moves)
    while answers:
        asked = {}
        for key, answer in answers.items():
            try:
                asked[key] = moves[key].send(answer)  # type: ignore[arg-type]
            except StopIteration as end:
                searches[key] = Search(*end.value)
        placed = iter(place([*itertools.chain(*asked.values())]) if any(asked.values()) else ())
        answers = {key: [*itertools.islice(placed, len(own))] for key, own in asked.items()}
    return plan.with_searches(searches)
