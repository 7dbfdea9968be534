"""Compare what the service stored with the same runs computed undisturbed, in this process."""

from contextlib import closing

from optsweep import catalogue
from optsweep.codec import decode
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.runs import Runs
from optsweep.statistics.tally import tally
from optsweep_db.database import Database
from optsweep_db.store import Store
from tests.library.cells import assert_identical


def assert_undisturbed(store, sweep):
    """Every run is there once, bit for bit, and the sweep's totals are those of its runs."""
    plan, standings, summary = store.plan(sweep), store.standings(sweep), store.summary(sweep)
    cells = {entry.cell.id: entry.cell for entry in plan.entries}
    criteria = {entry.cell.id: entry.criterion for entry in plan.entries}
    jobs = [Job(cell, 0, standings[id].wanted) for id, cell in cells.items()]
    for (cell, _, count), expected in zip(jobs, run(jobs), strict=True):
        batches = list(store.batches({cell.id: range(count)}))
        assert [batch.first for batch in batches] == [0, *(batch.stop for batch in batches[:-1])]
        assert_identical(Runs.joined(map(decode, batches)).part(slice(count), 0), expected)
        totals = tally(expected, criteria[cell.id], cell)
        assert standings[cell.id].tally._replace(cpu_seconds=0) == totals._replace(cpu_seconds=0)
    assert summary.status == "done"
    assert summary.runs_done == summary.runs_total == sum(job.runs for job in jobs)


def assert_undisturbed_on(server, sweep):
    catalogue.load(filter(None, [server.env.get("OPTSWEEP_PLUGINS")]))
    try:
        with closing(Database(server.database_url)) as database:
            assert_undisturbed(Store(database), sweep.id)
    finally:
        catalogue.load([])
