"""What a reader must be told about how the cells of a view were judged."""

from collections import Counter
from collections.abc import Iterable, Sequence

from optsweep.analysis.cell_result import CellResult
from optsweep.core.criterion import criteria_in_words, in_words
from optsweep.runs import WITHOUT_HISTORY, has_history
from optsweep.statistics.targets import Target, target_of

Members = Sequence[CellResult]


def criteria(members: Members) -> list[str]:
    notes = criteria_in_words((member.axes, member.criterion) for member in members)
    stops = {m.cell.stop_gap for m in members if m.cell.landscape.noisy} - {None}
    notes += [
        f"A noisy run ends at its first point with a true gap ≤ {gap:g}, which the method "
        "itself might not have returned"
        for gap in stops
    ]
    notes += withheld([member for member in members if not member.judgeable])
    notes += dict.fromkeys(m.second_minimum for m in members if m.second_minimum)
    return notes


def targets(members: Members) -> list[str]:
    places = {(m.axes["function"], m.cell.landscape.identity): m for m in members}.values()
    notes = in_words("Target", ((member.axes, _target(member)) for member in places))
    aims = [(member, member.target) for member in places]
    return notes + stopped_short(aims) + withheld(members)


def _target(member: CellResult) -> str:
    criterion = member.criterion
    cell = member.cell
    target = target_of(criterion, cell)
    if has_history(cell):
        return str(target or "none, as no run has met a finite value")
    asked = criterion.gap if criterion.value is None else criterion.value
    if target and (asked is None or abs(target.limit - asked) <= 1e-12 * abs(asked)):
        return str(target)
    return f"{target or 'none'}, as {WITHOUT_HISTORY} runtimes to any target"


def stopped_short(aims: Iterable[tuple[CellResult, Target | None]]) -> list[str]:
    """Say if a stop rule kept the runs of some cells from their finest target."""
    stops = set()
    for member, target in aims:
        stop = member.cell.stop_gap
        minimum = member.cell.landscape.minimum
        if target is None or stop is None or minimum is None:
            continue
        if target.limit + (target.base - minimum) < stop * (1 - 1e-9):
            stops.add(stop)
    return [f"Runs were stopped at gap ≤ {gap:g}, and meet finer ones by luck" for gap in stops]


def withheld(members: Members) -> list[str]:
    suspects = {id(member.deepest): member for member in members if member.deepest}
    return [reason for member in suspects.values() if (reason := member.wrong_minimum)]


def references(members: Members, reached: Counter[str], runs: Counter[str]) -> list[str]:
    """Give the best values that stand for unknown minima. The counts are of runs, by family."""

    def text(member: CellResult) -> str:
        family = member.cell.landscape.family
        counts = f"{reached[family]:,} of these {runs[family]:,} runs"
        return f"{member.criterion.reference:.10g}, reached by {counts}"

    places = {(m.axes["function"], m.cell.landscape.family): m for m in members}.values()
    notes = in_words("Best value found", ((member.axes, text(member)) for member in places))
    return [*notes, "Gaps are from that, as no minimum is known; the true minimum may be lower"]
