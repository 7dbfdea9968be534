"""Our tuner with half the runs, against Optuna's TPE on the same engine: winners, and time."""

import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import CORES, row, run_parts, service, sweep_seconds, table
from benchmarks.tuning_problems import HELD_OUT
from optsweep import catalogue
from optsweep.core.cell import Job
from optsweep.engine.run import run
from optsweep.planning.placing import Placer, Request
from optsweep.planning.plan import plan
from optsweep.protocol.parameters import Number
from optsweep.spec.model import Spec
from optsweep.steering.outcome import Outcome
from tests.library.sweeps import searched

RUNS, FRESH, SEEDS = 2000, 1000, range(7)
RUNS_A_TRIAL = (8, 16, 32, 64)


def outcome(entry, runs):
    return Outcome.of(run([Job(entry.cell, 0, runs)])[0], entry.criterion, entry.cell, 1)


def figure(spec, entry):
    """The aim itself, on a seed that neither tuner has met."""
    found = outcome(entry._replace(cell=entry.cell.replace(seed=10**6 + 77)), FRESH)
    return {
        "success_rate": found.success.mean(),
        "final_gap": np.median(found.value),
        "ert": found.cost.sum() / max(found.reached.sum(), 0.5),
    }[spec["tune"]["for"]]


def ours(spec, seed):
    tuned, _ = searched(spec | {"seed": seed, "tune": spec["tune"] | {"runs": RUNS // 2}})
    return figure(spec, tuned.entries[0])


def study(spec, seed, trials, outcome_at):
    """Return TPE's best setting. Its objective is the aim, and the mean log gap breaks ties."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    parameters = catalogue.methods()[spec["method"]].parameters()

    def suggested(trial, name, values):
        if isinstance(values, list):
            return trial.suggest_categorical(name, values)
        ((scale, ends),) = values.items()
        real = isinstance(parameters.get(name), Number)
        return (trial.suggest_float if real else trial.suggest_int)(name, *ends, log=scale == "log")

    def objective(trial):
        over = spec["tune"]["over"]
        rate, ert, gaps = outcome_at({name: suggested(trial, name, over[name]) for name in over})
        gap = np.log10(np.nan_to_num(gaps, nan=np.inf).clip(1e-12, 1e12)).mean()
        aims = {"success_rate": -rate, "ert": np.log(min(ert, 1e12)), "final_gap": 0}
        return aims[spec["tune"]["for"]] + gap / 1000

    found = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    found.optimize(objective, trials)
    return found.best_params


def tpe(spec, each, seed):
    (like,) = (planned := plan(Spec.check(spec | {"seed": seed}))).entries
    placer = Placer(planned.spec)

    def outcome_at(setting):
        found = outcome(placer.place(Request(like, {}, setting, 5000 + seed)), each)
        ert = found.cost.sum() / max(found.reached.sum(), 0.5)
        return found.success.mean(), ert, found.value

    return figure(
        spec, placer.place(Request(like, {}, study(spec, seed, RUNS // each, outcome_at)))
    )


def name_of(spec):
    return f"`{spec['method']}` on {spec['function']}, {len(spec['tune']['over'])} parameters"


def winners():
    heads = [f"TPE, {each} a trial" for each in RUNS_A_TRIAL]
    table("The winners on fresh runs: medians over seeds", "problem", "aim", "ours", *heads)
    leads = []
    with ProcessPoolExecutor(CORES, initializer=threadpool_limits, initargs=(1,)) as pool:
        tuners = [
            [partial(ours, spec), *(partial(tpe, spec, each) for each in RUNS_A_TRIAL)]
            for spec in HELD_OUT
        ]
        pending = [[pool.map(tuner, SEEDS) for tuner in own] for own in tuners]
        for spec, results in zip(HELD_OUT, pending, strict=True):
            own, *theirs = figures = [np.median(list(each)) for each in results]
            sign = -1 if spec["tune"]["for"] == "success_rate" else 1
            leads.append([sign * own <= sign * other + 1e-8 for other in theirs])
            written = (f"{value:.3g}" if value < 100 else f"{value:,.0f}" for value in figures)
            row(name_of(spec), spec["tune"]["for"], *written)
    row(
        "ours is as good or better",
        "",
        "",
        *(f"{n} of {len(leads)}" for n in np.sum(leads, axis=0)),
    )
    print(f"\nAgainst each problem's best of those: {np.all(leads, axis=1).sum()} of {len(leads)}")


def around_the_client(client, spec, each):
    plain = {key: value for key, value in spec.items() if key != "tune"}

    def outcome_at(setting):
        sizes = {"N": setting.pop("N")} if "N" in setting else {}
        sweep = client.submit(**plain, **sizes, grid=setting, runs=each, seed=each)
        (cell,) = sweep.wait(progress=False).cell_records()
        return cell["success_rate"], cell["ert"] or np.inf, np.array([cell["final_gap"]], float)

    began = time.perf_counter()
    study(spec, 0, RUNS // each, outcome_at)
    return time.perf_counter() - began


def seconds(counts=(16, 32)):
    table(
        "Seconds through the service",
        "problem",
        "ours",
        *(f"TPE, {each} a trial" for each in counts),
    )
    totals = np.zeros(1 + len(counts))
    with service() as (_, client):
        for spec in HELD_OUT:
            own = spec | {"tune": spec["tune"] | {"runs": RUNS // 2}, "runs": 16}
            sweep_seconds(client, **own)
            times = [sweep_seconds(client, **own)[0]]
            times += [around_the_client(client, spec, int(each)) for each in counts]
            row(name_of(spec), *(f"{t:.2f}" for t in times))
            totals += times
    row("all", f"{totals[0]:.1f}", *(f"{t:.1f}: {t / totals[0]:.1f}×" for t in totals[1:]))


if __name__ == "__main__":
    run_parts([winners, seconds])
