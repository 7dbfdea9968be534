"""Choose the next round of a sweep's searches, in a thread that leaves the scheduler free."""

import itertools
import logging
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

from optsweep import catalogue
from optsweep.catalogue import Source
from optsweep.core.apart import apart
from optsweep.core.bulk import in_bulk
from optsweep.core.errors import OptsweepError
from optsweep.engine.preparing import prepare
from optsweep.planning.placing import Request
from optsweep.planning.plan import Plan, place_all
from optsweep.runs import Runs
from optsweep.spec.model import Spec
from optsweep.steering.judging import Judge
from optsweep.steering.outcome import Outcome, Placed
from optsweep_db.store import Store
from optsweep_services.reading import read_runs
from optsweep_services.scheduling.shape_cost import SourcesFor
from optsweep_services.scheduling.sweep import ActiveSweep

log = logging.getLogger("optsweep")


class Rounds:
    def __init__(self, store: Store, time_limit: float, on_change: Callable[[str], None]) -> None:
        self._store = store
        self._time_limit = time_limit
        self._on_change = on_change
        self._begun: dict[str, ActiveSweep] = {}
        self._judges: dict[str, Judge] = {}

    def begin(
        self, sweep: ActiveSweep, then: Callable[[ActiveSweep, Plan | Exception], None]
    ) -> None:
        """Call this once all that a sweep wants is stored. A second call does nothing."""
        if self._begun.get(sweep.id) is sweep:
            return
        self._begun[sweep.id] = sweep
        judge = self._judges.setdefault(sweep.id, Judge(self._read))
        plan = sweep.plan
        assert plan
        sources_for = sweep.sources_for
        totals = {id: d.tally for id, d in sweep.demands.items() if d.wanted and not d.error}

        def work() -> None:
            found: Plan | Exception
            try:
                with in_bulk():
                    found = self._advanced(plan, judge.outcomes(plan, totals), sources_for)
            except OptsweepError as error:
                found = error
            except Exception as error:
                log.exception("Sweep %s: its search raised", sweep.id)
                found = OptsweepError(repr(error))
            then(sweep, found)

        threading.Thread(target=work, name="round", daemon=True).start()

    def keep(self, sweep: str, plan: Plan) -> None:
        with self._store.database.write() as connection:
            self._store.replan(connection, sweep, plan)
        self._on_change(sweep)

    def forget(self, sweep: str) -> None:
        self._begun.pop(sweep, None)
        self._judges.pop(sweep, None)

    def _read(self, spans: Mapping[str, range]) -> Iterator[tuple[str, Runs]]:
        stored = read_runs(self._store, spans, ("metrics", "hits"))
        for id, batches in itertools.groupby(stored, key=lambda batch: batch.cell):
            yield id, Runs.joined(batch.runs for batch in batches)

    def _advanced(
        self, plan: Plan, outcomes: Mapping[str, Outcome], sources_for: SourcesFor
    ) -> Plan:
        from optsweep.steering.rounds import advanced  # SciPy is slow to import.

        def place(requests: list[Request]) -> Placed:
            theirs = [entry.cell for entry in plan.entries if entry.cell.uses_plugins]
            if not theirs:
                with catalogue.without_plugins():
                    return place_all(plan.spec, requests)
            sources = list(dict.fromkeys(each for cell in theirs for each in sources_for(cell)))
            work = partial(_place, sources, plan.spec, requests)
            return apart(work, "trying the spec's plug-ins", self._time_limit, prepare)

        return advanced(plan, outcomes, place)


def _place(sources: Sequence[Source], spec: Spec, requests: list[Request]) -> Placed:
    catalogue.load([], sources)
    return place_all(spec, requests)
