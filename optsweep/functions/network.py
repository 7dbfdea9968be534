"""A small neural network's loss on mini-batches, and measures of the minima that methods find.

The network has 2 inputs, 8 tanh units and a linear output. Its 33 weights are each unit's two input
weights and bias, then the 8 output weights, then the output's bias. It learns sin 3u · cos 2v on
[−1, 1]² from 64 examples with noise of standard deviation 0.1. Its loss is half the mean squared
error.
"""

from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from optsweep.core.arrays import Array, operand
from optsweep.core.cell import Landscape
from optsweep.protocol.function import Call, Evaluator, Function

UNITS = 8
WEIGHTS = 4 * UNITS + 1
TRAINING = 64
HELD_OUT = 1024


@dataclass(frozen=True, kw_only=True)
class Network(Function):
    """Each step's call draws `batch` examples with replacement, which a run's points share.

    With `batch` 64, and wherever a run is recorded or judged, the loss is over all the examples.
    """

    def is_random(self, landscape: Landscape) -> bool:
        return landscape.params["batch"] != TRAINING

    def check(self, landscape: Landscape) -> None:
        if landscape.params["batch"] not in range(1, TRAINING + 1):
            raise ValueError(f"batch is a whole number from 1 to {TRAINING}")

    def evaluator(self, landscape: Landscape, seed: int) -> Evaluator:
        return partial(_answer, int(landscape.params["batch"]))  # type: ignore[arg-type]

    def values(self, landscape: Landscape, x: Array) -> Array:
        return _loss(x, examples()[:TRAINING], False)[0][:, 0]


network = Network(
    name="network",
    summary="A small neural network's loss, on a new mini-batch at each call",
    bounds=(-4.0, 4.0),
    params={"batch": 8.0},
    dimensions=(WEIGHTS, WEIGHTS),
    overhead=2e-6,
)


def sharpness(weights: ArrayLike) -> Array:
    """Return the largest eigenvalue of the training loss's Hessian, at weights (..., 33)."""
    x = np.asarray(weights, np.float64)[..., None, :]
    steps = 1e-5 * np.eye(WEIGHTS)
    _, ahead = _loss(x + steps, examples()[:TRAINING], True)
    _, behind = _loss(x - steps, examples()[:TRAINING], True)
    hessian = (ahead - behind) / 2e-5  # type: ignore[operator]
    finite = np.isfinite(hessian).all(axis=(-2, -1))
    return np.where(finite, np.linalg.eigvalsh(np.nan_to_num(hessian))[..., -1], np.nan)


def held_out_loss(weights: ArrayLike) -> Array:
    """Return the loss on 1,024 examples that no method sees, at weights (..., 33)."""
    return _loss(np.asarray(weights, np.float64), examples()[TRAINING:], False)[0][..., 0]


@cache
def examples() -> Array:
    """Rows (u, v, 1, target), those for training first."""
    stream = np.random.RandomState(0)  # NumPy promises never to change this generator's numbers.
    u, v = stream.uniform(-1, 1, (2, TRAINING + HELD_OUT))
    target = np.sin(3 * u) * np.cos(2 * v) + stream.normal(0, 0.1, len(u))
    return np.column_stack([u, v, np.ones_like(u), target])


def _answer(batch: int, call: Call) -> tuple[Array, Array | None]:
    rows = examples()[:TRAINING]
    if call.noise is not None:
        lots = call.noise.uniform(size=batch)
        rows = rows.take((TRAINING * lots).astype(np.intp), axis=0, mode="clip")
    x = np.ascontiguousarray(call.x - call.shift)
    values, gradients = _loss(x, rows, call.gradient)
    return operand(values), None if gradients is None else operand(gradients)


def _loss(x: Array, rows: Array, gradient: bool) -> tuple[Array, Array | None]:
    """The loss (..., 1) and its gradient at weights (..., 33), on examples (..., count, 4)."""
    inputs = rows[..., :3]
    targets = rows[..., 3:]
    count = rows.shape[-2]
    inner = x[..., : 3 * UNITS].reshape(*x.shape[:-1], UNITS, 3)
    outer = x[..., 3 * UNITS : -1, None]
    bias = x[..., -1:, None]
    hidden = np.tanh(inputs @ inner.mT)
    errors = hidden @ outer + bias - targets
    values = (errors.mT @ errors)[..., 0] / (2 * count)
    if not gradient:
        return values, None
    by_inner = outer * (((1 - hidden**2) * errors).mT @ inputs)
    parts = by_inner.reshape(*x.shape[:-1], -1), (hidden.mT @ errors)[..., 0], errors.sum(axis=-2)
    return values, np.concatenate(parts, axis=-1) / count
