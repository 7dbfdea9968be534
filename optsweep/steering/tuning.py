"""A round of one tuning. Each has a seed of its own, whose instances all its settings meet."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from optsweep.core.arrays import Array
from optsweep.core.cell import Value
from optsweep.core.errors import SpecError
from optsweep.engine.run import steady_arithmetic
from optsweep.spec.entry import PlannedCell
from optsweep.spec.model import Spec
from optsweep.spec.placing import Request
from optsweep.spec.questions import Aim, Tune
from optsweep.spec.space import Dimension
from optsweep.statistics.quantiles import median
from optsweep.steering.outcome import NOTHING, Cells, Move, Outcome
from optsweep.steering.tuner import Seen, Tuner, schedule

#: In the unit cube. None stands for the defaults.
Point = list[float] | None
#: After this many successes, the values of failures count half as much.
_TELLING = 16


class _Tried(NamedTuple):
    round: int
    point: Point
    #: For each problem.
    outcomes: list[Outcome]


def trial_seed(seed: int, round: int) -> int:
    """Far from any seed that people use. BBOB takes it modulo 200, and its instances differ too."""
    return (seed + 200 * 2**48 + 100 + round) % 2**64


def step(spec: Spec, problems: Cells, trials: Cells, outcomes: Mapping[str, Outcome]) -> Move:
    own = problems[0].step
    assert own
    tune, space = spec.tune_of(own.origin[0]), [Dimension(*fields) for fields in own.space or ()]
    assert tune
    rounds, tried = schedule(tune.most_runs), _tried(trials, len(problems), outcomes)

    def requests(point: Point, seed: int | None) -> list[Request]:
        return [Request(problem, {}, _setting(space, point), seed) for problem in problems]

    done = tried[-1].round if tried else 0
    raced = [each for each in tried if rounds[each.round - 1].race]
    for number, (count, runs, race) in enumerate(rounds[done:], start=done + 1):
        tuner = Tuner(space, seed := trial_seed(spec.seed, number))
        with steady_arithmetic():
            points = (
                _ranked(raced, tune.aim)[:count]
                if raced
                else _proposed(tuner, tried, count, race, tune)
            )
        placed = yield [request for point in points for request in requests(point, seed)]
        new, seen = [], set()
        for k, point in enumerate(points):
            cells = [
                c
                for c in placed[k * len(problems) :][: len(problems)]
                if isinstance(c, PlannedCell)
            ]
            # A setting that a method refuses is passed by, as is one that rounds to another.
            if len(cells) == len(problems) and (ids := tuple(c.cell.id for c in cells)) not in seen:
                seen.add(ids)
                new += [c.stepped(round=number, point=point, ahead=0, space=None) for c in cells]
        if new:
            runs = runs * count // len(seen)
            ahead = max(sum(later.settings * later.runs for later in rounds[number:]), 1)
            waiting = [problem.stepped(ahead=ahead) for problem in problems]
            return waiting, trials + [cell.stepped(runs=runs) for cell in new]

    if not tried:
        raise SpecError.at(
            ("tune",), f"{problems[0].axes['method']} refuses every setting: {placed[0]}"
        )
    winners = yield requests(_ranked(raced or tried, tune.aim)[0], None)
    return [_finished(winner) for winner in winners], trials


def _finished(winner: PlannedCell | SpecError) -> PlannedCell:
    if isinstance(winner, SpecError):
        raise winner
    return winner.stepped(runs=None, ahead=0)


def _setting(space: list[Dimension], point: Point) -> dict[str, Value]:
    return {each.name: each.value(share) for each, share in zip(space, point or (), strict=False)}


def _tried(trials: Cells, problems: int, outcomes: Mapping[str, Outcome]) -> list[_Tried]:
    found = []
    for first in range(0, len(trials), problems):
        cells, own = trials[first : first + problems], trials[first].step
        assert own
        results = [outcomes.get(each.cell.id, NOTHING).first(own.runs or 0) for each in cells]
        found.append(_Tried(own.round, own.point, results))
    return found


def _proposed(tuner: Tuner, tried: list[_Tried], count: int, race: bool, tune: Tune) -> list[Point]:
    if not tried:
        return tuner.first(count).tolist()
    points, rounds = (np.array([each[k] for each in tried]) for k in (1, 0))
    seen = Seen(points, _losses(tried, tune.aim), rounds)
    if not race:
        return tuner.next(seen, count).tolist()
    defaults = tune.over is None  # They compete, unless the user has said where to look.
    return [*tuner.favourites(seen, count - defaults).tolist(), *[None] * defaults]


def _losses(tried: list[_Tried], aim: Aim) -> Array:
    """Return each setting's mean loss. Ranks make problems of any scale count alike.

    Misses are ranked by their values, which so guide the search while nothing succeeds.
    """
    sizes, total = [len(each.outcomes[0].value) for each in tried], 0
    for outcomes in zip(*(each.outcomes for each in tried), strict=True):
        success, value, reached, cost = map(np.concatenate, zip(*outcomes, strict=True))
        met = {"success_rate": success, "ert": reached, "final_gap": np.zeros_like(success)}[aim]
        loss = (~met).astype(float)
        if aim == "ert":
            loss[met] = _shares(cost[met]) * met.mean()
            loss[~met] += met.mean() + _shares(value[~met]) * (~met).mean()
        else:
            loss[~met] += _scores(value[~met]) / (1 + met.sum() / _TELLING)
        total += loss
    return np.add.reduceat(total, np.cumsum([0, *sizes[:-1]])) / sizes / len(tried[0].outcomes)


def _scores(values: Array) -> Array:
    """Return about the spread of `_shares`, but with the very best set further apart."""
    scores, finite = ndtri(_shares(values)), values[np.isfinite(values)]
    if len(finite) and finite.min() > 0:
        logs = np.log(np.minimum(values, np.quantile(finite, 0.8)))
        scores = (scores + 2 * (logs - logs.mean()) / (logs.std() + 1e-12)) / 3
    return 0.28 * scores


def _shares(values: Array) -> Array:
    return (rankdata(values) - 0.5) / max(len(values), 1)


def _ranked(tried: list[_Tried], aim: Aim) -> list[Point]:
    """Order the settings of the last round by the aim itself, over all their rounds."""
    last = [each.point for each in tried if each.round == tried[-1].round]
    history = defaultdict(list)
    for each in tried:
        if each.point in last:
            history[last.index(each.point)].append(each.outcomes)
    pooled = [
        _Tried(
            0,
            last[k],
            [
                Outcome(*map(np.concatenate, zip(*own, strict=True)))
                for own in zip(*history[k], strict=True)
            ],
        )
        for k in range(len(last))
    ]
    scores = [np.mean([_score(outcome, aim) for outcome in each.outcomes]) for each in pooled]
    return [last[k] for k in np.lexsort([_losses(pooled, aim), np.array(scores)])]


def _score(outcome: Outcome, aim: Aim) -> float:
    if aim == "ert":  # Half a success keeps a problem that is never solved from hiding the others.
        return float(np.log(outcome.cost.sum() / max(outcome.reached.sum(), 0.5)))
    if aim == "success_rate":
        return float(-outcome.success.mean())
    middle = median(outcome.value)
    return float(np.sign(middle) * np.log1p(abs(middle) * 1e12))
