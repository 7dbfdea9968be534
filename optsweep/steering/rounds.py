"""Advance all the searches of a plan."""

import itertools
from collections.abc import Callable, Mapping

from optsweep.planning.placing import Request
from optsweep.planning.plan import Plan
from optsweep.planning.questions.base import Question
from optsweep.planning.questions.threshold import ThresholdQuestion
from optsweep.planning.questions.tuned_threshold import TunedThresholdQuestion
from optsweep.planning.questions.tuning import TuningQuestion
from optsweep.spec.planned_cell import PlannedCell, SearchCells
from optsweep.steering.base import Steering
from optsweep.steering.outcome import Move, Outcome, Placed
from optsweep.steering.threshold import ThresholdSteering
from optsweep.steering.tuned_threshold import TunedThresholdSteering
from optsweep.steering.tuning import TuningSteering

#: A grid needs none.
_STEERINGS: dict[type[Question], type[Steering]] = {
    TuningQuestion: TuningSteering,
    ThresholdQuestion: ThresholdSteering,
    TunedThresholdQuestion: TunedThresholdSteering,
}

PlaceAll = Callable[[list[Request]], Placed]


def advanced(plan: Plan, outcomes: Mapping[str, Outcome], place: PlaceAll) -> Plan:
    """Take each open search one round further. A cell whose code raised has no outcome.

    If a cell that was lost has its runs now, its search begins again, with those linked to it. They
    find most of what they ask for stored, and end as if nothing had been lost.
    """
    steering = _STEERINGS[type(plan.question)](plan.question)
    searches = plan.searches()
    groups = plan.linked_searches()
    for keys in groups:
        cells = (entry for key in keys for entry in searches[key].everything)
        if any(entry.lost and entry.cell.id in outcomes for entry in cells):
            searches |= {key: steering.afresh(searches[key]) for key in keys}
    moves = {
        key: steering.step(_with_losses(search, outcomes), outcomes)
        for key, search in searches.items()
        if search.ahead
    }
    searches |= _completed(moves, place)
    for keys in groups:
        if any(searches[key].ahead for key in keys):
            searches |= {key: steering.provisional(searches[key]) for key in keys}
    return plan.with_searches(searches)


def _with_losses(search: SearchCells, outcomes: Mapping[str, Outcome]) -> SearchCells:
    def marked(entry: PlannedCell) -> PlannedCell:
        lost = entry.runs and entry.cell.id not in outcomes
        return entry.stepped(lost=True) if lost else entry

    return SearchCells(list(map(marked, search.entries)), list(map(marked, search.trials)))


def _completed(moves: Mapping[int, Move], place: PlaceAll) -> dict[int, SearchCells]:
    """`place` may be slow, and so serves the requests of all the moves at once."""
    searches = {}
    answers: dict[int, Placed | None] = dict.fromkeys(moves)
    while answers:
        asked = {}
        for key, answer in answers.items():
            try:
                asked[key] = moves[key].send(answer)  # type: ignore[arg-type]
            except StopIteration as end:
                searches[key] = end.value
        requests = list(itertools.chain(*asked.values()))
        placed = iter(place(requests) if requests else ())
        answers = {key: list(itertools.islice(placed, len(own))) for key, own in asked.items()}
    return searches
