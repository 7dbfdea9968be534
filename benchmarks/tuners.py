"""How many trivial trials the usual tuning frameworks run and store in a second."""

import io
import os
import secrets
import tempfile
import time
from contextlib import redirect_stdout

from optsweep_workers.node import Head, RayNode

TRIALS = 200


def optuna_trials_per_second():
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        sampler = optuna.samplers.RandomSampler(0)
        study = optuna.create_study(storage=f"sqlite:///{folder}/optuna.db", sampler=sampler)
        began = time.perf_counter()
        study.optimize(lambda trial: trial.suggest_float("x", -1, 1) ** 2, n_trials=TRIALS)
        return TRIALS / (time.perf_counter() - began)


def tune_trials_per_second():
    """Ray Tune reusing actors, without loggers or its start. Call it in a process of its own."""
    with (
        RayNode(secrets.token_hex(), Head(), None) as node,
        tempfile.TemporaryDirectory() as folder,
    ):
        os.environ.update(node.environment, TUNE_DISABLE_AUTO_CALLBACK_LOGGERS="1")
        import ray
        from ray import tune

        ray.init(node.ready()[0], _temp_dir=str(node.folder), logging_level="ERROR")
        tuner = tune.Tuner(
            lambda trial: {"value": trial["x"] ** 2, "ended": time.time()},
            param_space={"x": tune.uniform(-1, 1)},
            tune_config=tune.TuneConfig(num_samples=2 * TRIALS, reuse_actors=True),
            run_config=tune.RunConfig(storage_path=folder, verbose=0),
        )
        with redirect_stdout(io.StringIO()):
            ends = sorted(result.metrics["ended"] for result in tuner.fit())
        ray.shutdown()
    return TRIALS / (ends[-1] - ends[-1 - TRIALS])
