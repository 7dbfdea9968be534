"""Sweeps held in memory, for testing the analysis without a service."""

from functools import cached_property, partial

import numpy as np

from optsweep.analysis.cell_result import CellResult, with_deepest
from optsweep.analysis.scope import Scope
from optsweep.analysis.selection import Selection
from optsweep.codec import StoredRuns
from optsweep.core.cell import Job
from optsweep.core.history import History
from optsweep.exports import ExportQuery, exporter
from optsweep.planning.plan import place_all, plan
from optsweep.runs import CHECKPOINT, METRICS, TARGETS, Runs
from optsweep.spec.model import Spec
from optsweep.spec.table import CellTable
from optsweep.statistics.tally import Tally, tally
from optsweep.steering.outcome import NOTHING, Outcome
from optsweep.views import views

HOSTILE = ["<script>alert(1)</script>", "=1+1", "50%_a&b", "[bold]x\\y{z}'\""]


class Held(Scope):
    @cached_property
    def members(self):
        return self.selection().members


def held(spec, make, errors=lambda axes: None, batch=7):
    """Return a sweep whose cells have the runs `make(entry)`, or none, stored in small batches."""
    planned = plan(Spec.check(spec))
    table = CellTable(planned.table_of(planned.entries))
    entries = table.entries(everything := np.arange(table.size))
    stored = {entry.cell.id: make(entry) for entry in entries}
    members = with_deepest(
        [
            CellResult.of(entry, total, planned.spec.most_runs, errors(entry.axes))
            for entry in entries
            for runs in [stored[entry.cell.id]]
            for total in [Tally() if runs is None else tally(runs, entry.criterion, entry.cell)]
        ]
    )

    def read(cells, parts, span):
        for cell in cells:
            kept = range(len(stored[cell] or ()))[slice(span and span.start, span and span.stop)]
            for first in kept[::batch]:
                runs = stored[cell].part(slice(first, min(first + batch, kept.stop)), first)
                yield StoredRuns(cell, runs, "this machine", "0")

    def load(positions):
        text = planned.spec.model_dump_json(exclude_none=True)
        return Selection(text, [members[k] for k in positions], read, lambda cell: ())

    return Held(table, everything, load)


def computed(**spec):
    """Return a sweep of real runs."""
    from optsweep.engine.run import run

    return held(spec, lambda entry: run([Job(entry.cell, 0, spec["runs"])])[0])


def searched(spec, outcome=None):
    """Return the plan that a spec's searches end with, and the outcomes: real, unless given."""
    from optsweep.engine.run import run
    from optsweep.steering.rounds import advanced

    planned, known = plan(Spec.check(spec)), {}
    while (planned := advanced(planned, known, partial(place_all, planned.spec))).ahead:
        new = [
            e
            for e in planned.everything
            if e.runs and len(known.get(e.cell.id, NOTHING).value) < e.runs
        ]
        made = map(outcome, new) if outcome else run([Job(e.cell, 0, e.runs) for e in new])
        for entry, runs in zip(new, made, strict=True):
            known[entry.cell.id] = Outcome.of(runs, entry.criterion, entry.cell, 1)
    return planned, known


def view(name, sweep, **query):
    return views()[name].of(sweep, views()[name].Query(**query))


def exported(format, sweep, **query):
    asked = ExportQuery(format=format, **query)
    return b"".join(exporter(format).write(asked.select(sweep), asked))


def runs_of(selection, member):
    return Runs.joined(each.runs for each in selection.selection().read([member.id], (), None))


def invented(successes, m=2, hits=None, **metrics):
    """Return runs that succeed or fail as listed. `hits` gives each run's (evaluations, gradients)
    at every target."""
    count = len(successes)
    records = np.zeros(count, METRICS)
    records["final_distance"] = records["final_value"] = np.where(successes, 0.0, 9.0)
    for name, values in metrics.items():
        records[name] = values
    table = np.zeros((count, len(TARGETS), 2), np.uint32)
    if hits is not None:
        table[:] = np.array(hits)[:, None, :]
    trajectory = np.zeros((count, 2, len(CHECKPOINT) + 2))
    return Runs(0, records, np.zeros((count, m)), table, trajectory, History.blank(count))
