"""A round of one tuning. Each has a seed of its own, whose instances all its settings meet."""

from collections.abc import Generator, Mapping
from typing import NamedTuple

import numpy as np

from optsweep.core.errors import SpecError
from optsweep.engine.run import steady_arithmetic
from optsweep.planning.placing import Request
from optsweep.planning.tuning_space import Point, scattered, setting_at
from optsweep.spec.model import Spec
from optsweep.spec.planned_cell import Entries, PlannedCell, SearchCells
from optsweep.steering.base import Steering
from optsweep.steering.outcome import NOTHING, Move, Outcome, Placed
from optsweep.steering.ranking import Record, beats, best_first, losses
from optsweep.steering.tuner import Round, Seen, Tuner, schedule


class _Tried(NamedTuple):
    """A setting in one round, with a cell and an outcome for each problem."""

    round: int
    point: Point
    cells: Entries
    record: Record
    lost: bool


def trial_seed(seed: int, round: int) -> int:
    """Far from any seed that people use. BBOB takes it modulo 200, and its instances differ too."""
    return (seed + 200 * 2**48 + 100 + round) % 2**64


class TuningSteering(Steering):
    def step(self, search: SearchCells, outcomes: Mapping[str, Outcome]) -> Move:
        """Ask for the next round of trials, or after the last, for the winner and the defaults."""
        return _Tuning(self.question.spec, search, outcomes).step()

    def afresh(self, search: SearchCells) -> SearchCells:
        tune = self.question.spec.tune_of(search.entries[0].method_place)
        if not (tune and search.entries[0].space):
            return search
        entries = [e.stepped(runs=0, ahead=tune.most_runs, lost=False) for e in search.entries]
        return SearchCells(entries, [])


class _Tuning:
    def __init__(self, spec: Spec, search: SearchCells, outcomes: Mapping[str, Outcome]) -> None:
        self._problems, self._trials = search
        tune = spec.tune_of(self._problems[0].method_place)
        assert tune
        self._tune = tune
        self._seed = spec.seed
        self._space = self._problems[0].space
        self._rounds = schedule(tune.most_runs, len(self._problems))
        self._tried = _tried(self._trials, len(self._problems), outcomes)
        self._raised = {_values(each.cells) for each in self._tried if each.lost}
        self._sound = [each for each in self._tried if _values(each.cells) not in self._raised]
        self._raced = [each for each in self._sound if self._rounds[each.round - 1].race]

    def step(self) -> Move:
        done = self._tried[-1].round if self._tried else 0
        for number, round in enumerate(self._rounds[done:], start=done + 1):
            new = yield from self._next_trials(number, round)
            if new:
                ahead = sum(later.settings * later.runs for later in self._rounds[number:])
                waiting = [problem.stepped(ahead=max(ahead, 1)) for problem in self._problems]
                return SearchCells(waiting, self._trials + new)
        if not self._tried:
            method = self._problems[0].axes["method"]
            raise SpecError.at(("tune",), f"{method} can run no setting within the ranges")
        if not self._sound:
            return self._given_up()
        return (yield from self._concluded())

    def _next_trials(self, number: int, round: Round) -> Generator[list[Request], Placed, Entries]:
        seed = trial_seed(self._seed, number)
        defaults: list[Point] = []
        if round.race and (yield from self._defaults_compete()):
            defaults = [None]
        with steady_arithmetic():
            points = self._proposed(Tuner(self._space, seed), round, len(defaults))
        placed = yield from self._placed([*defaults, *points], seed)
        if not (placed or self._tried):  # The spec was accepted since one of these can run.
            placed = yield from self._placed(scattered(self._space), seed)
        placed = placed[: round.settings]
        runs = round.runs * round.settings // max(len(placed), 1)
        return [
            cell.stepped(round=number, point=point, runs=runs, ahead=0, space=None)
            for point, cells in placed
            for cell in cells
        ]

    def _proposed(self, tuner: Tuner, round: Round, reserved: int) -> list[Point]:
        if not self._tried:
            return tuner.first(round.settings).tolist()
        count = round.settings - reserved
        finalists = self._ranked(self._raced)
        if finalists:
            return finalists[:count]
        searched = [each for each in self._tried if each.point is not None]
        seen = Seen(
            points=np.array([each.point for each in searched]),
            losses=losses([each.record for each in searched], self._tune.aim),
            rounds=np.array([each.round for each in searched]),
        )
        return (tuner.favourites if round.race else tuner.next)(seen, count).tolist()

    def _placed(
        self, points: list[Point], seed: int
    ) -> Generator[list[Request], Placed, list[tuple[Point, Entries]]]:
        """Pass by a setting that a method refuses, that has raised, or that rounds to another."""
        requests = [each for point in points for each in self._requests(point, seed)]
        placed = iter((yield requests))
        found = []
        taken = set(self._raised)
        for point in points:
            answers = [next(placed) for _ in self._problems]
            cells = [cell for cell in answers if isinstance(cell, PlannedCell)]
            if len(cells) == len(answers) and _values(cells) not in taken:
                taken.add(_values(cells))
                found.append((point, cells))
        return found

    def _requests(self, point: Point, seed: int | None) -> list[Request]:
        setting = setting_at(self._space, point)
        return [Request(problem, {}, setting, seed) for problem in self._problems]

    def _fresh(self, point: Point) -> Generator[list[Request], Placed, Entries]:
        """Return a setting's cells on the spec's own seed, with the spec's own runs."""
        cells = []
        for cell in (yield self._requests(point, None)):
            if isinstance(cell, SpecError):
                raise cell
            cells.append(cell.stepped(runs=None, ahead=0))
        return cells

    def _defaults_compete(self) -> Generator[list[Request], Placed, bool]:
        """They do, unless the user has said to look elsewhere."""
        if self._tune.over is None:
            return True
        defaults = yield from self._fresh(None)
        for dimension in self._space:
            name = dimension.name
            unmet = [each for each in defaults if not dimension.holds_default(each.value_of(name))]
            # An option may be a formula that comes to the default.
            formulas = [option for option in dimension.options or () if type(option) is str]
            placed = yield [Request(each, {}, {name: text}) for each in unmet for text in formulas]
            ids = {each.cell.id for each in placed if isinstance(each, PlannedCell)}
            if any(each.cell.id not in ids for each in unmet):
                return False
        return True

    def _ranked(self, tried: list[_Tried]) -> list[Point]:
        """Order the settings of the last round that had any but the defaults."""
        challengers = [each for each in tried if each.point is not None]
        if not challengers:
            return []
        points = [each.point for each in challengers if each.round == challengers[-1].round]
        records = [_pooled(challengers, point) for point in points]
        return [points[k] for k in best_first(records, self._tune.aim)]

    def _winner(self) -> Point:
        among = self._raced if any(each.point for each in self._raced) else self._sound
        challengers = self._ranked(among)
        if not challengers:
            return None
        if all(each.point for each in among):
            return challengers[0]
        beaten = beats(_pooled(among, challengers[0]), _pooled(among, None), self._tune.aim)
        return challengers[0] if beaten else None

    def _concluded(self) -> Move:
        winners = yield from self._fresh(self._winner())
        defaults = yield from self._fresh(None)
        baselines = [
            default.stepped(space=None)
            for default, winner in zip(defaults, winners, strict=True)
            if default.cell.id != winner.cell.id
        ]
        return SearchCells(winners, self._trials + baselines)

    def _given_up(self) -> SearchCells:
        """Every setting raised. The last one's failed cells stand for the winners, and fail too."""
        last = next(each for each in reversed(self._tried) if each.lost)
        entries = [
            trial.stepped(round=0, point=None, space=self._space)
            if trial.lost
            else problem.stepped(ahead=0)
            for problem, trial in zip(self._problems, last.cells, strict=True)
        ]
        return SearchCells(entries, self._trials)


def _values(cells: Entries) -> str:
    """What identifies a setting, however it was written and whatever its seed."""
    return repr([(entry.cell.N, entry.cell.params) for entry in cells])


def _tried(trials: Entries, problems: int, outcomes: Mapping[str, Outcome]) -> list[_Tried]:
    found = []
    for first in range(0, len(trials), problems):
        cells = trials[first : first + problems]
        own = cells[0].step
        record = [outcomes.get(each.cell.id, NOTHING).first(own.runs or 0) for each in cells]
        found.append(_Tried(own.round, own.point, cells, record, any(each.lost for each in cells)))
    return found


def _pooled(tried: list[_Tried], point: Point) -> Record:
    """Join the runs of one setting over its rounds."""
    records = [each.record for each in tried if each.point == point]
    return [Outcome.joined(outcomes) for outcomes in zip(*records, strict=True)]
