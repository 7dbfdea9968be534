"""L-BFGS (Nocedal, 1980) for a batch of runs, each at its own stage of its own descent.

There is no line search: a trial that is not lower still teaches its curvature, and the next one
goes a quarter as far. A descent is part of a state: its lowest point `x` with `f` and `g` there,
and the last few moves S, changes of the gradient Y, and ρ = 1/(s·y), which is 0 if unused.
"""

import numpy as np

from optsweep.methods.parts.weights import choose
from optsweep.protocol import (
    Array,
    Count,
    Mask,
    Noise,
    Number,
    Problem,
    Search,
    State,
    full,
    fused,
    kernels,
)

Box = tuple[float, float]


def begin(x: Array, f: Array, g: Array, reach: Array, memory: int) -> State:
    """The first move has length `reach`."""
    runs, _, m = x.shape
    S = full((runs, memory, m), 0.0)
    Y = full((runs, memory, m), 0.0)
    rho = full((runs, memory, 1), 0.0)
    scale = reach / np.sqrt(kernels.dot(g, g))
    share = np.ones_like(f)
    return State(x=x + 0, f=f, g=g, S=S, Y=Y, rho=rho, scale=scale, share=share, trials=0)


def _unless_blocked(v: Array, x: Array, g: Array, low: Array, high: Array) -> Array:
    """Leave out the coordinates whose way downhill a wall blocks."""
    return np.where(((x <= low) & (g > 0)) | ((x >= high) & (g < 0)), 0, v)


_projected = fused(_unless_blocked)


@fused
def _moved(x: Array, g: Array, share: Array, q: Array, low: Array, high: Array) -> tuple:
    trial = np.clip(x - share * _unless_blocked(q, x, g, low, high), low, high)
    return trial, trial - x


def propose(d: State, tolerance: Array, box: Box) -> tuple[Array, Mask, Array]:
    """Return the next trial, whether the descent goes on to make it, and its linear gain."""
    g = _projected(d.g, d.x, d.g, *box)
    q = kernels.bfgs_times(g, d.S, d.Y, d.rho, d.scale, d.trials)
    trial, s = _moved(d.x, d.g, d.share, q, *box, out=(q, g))
    gain = abs(kernels.dot(s, d.g))  # One that rounding would hide cannot be told from a loss.
    going = (kernels.dot(s, s) > tolerance**2) & (gain > 1e-15 * abs(d.f))
    return trial, going, gain


@fused
def _changes(x: Array, g: Array, trial: Array, new_g: Array) -> tuple[Array, Array]:
    """A coordinate that a wall holds still says nothing of the curvature among the others."""
    return trial - x, np.where(trial == x, 0, new_g - g)


@fused
def _judged(
    f: Array, new_f: Array, sy: Array, yy: Array, scale: Array, share: Array, going: Mask
) -> tuple:
    """Return whether the trial is lower, and the new ρ, scale and share."""
    convex = going & (sy > 0) & (yy < np.inf)
    lower = going & (new_f < f)
    share = np.where(lower, np.minimum(4 * share, 1), share / 4)
    return lower, np.where(convex, 1 / sy, 0), np.where(convex, sy / yy, 2 * scale), share


def learn(d: State, trial: Array, f: Array, g: Array, going: Mask, afresh: bool = False) -> State:
    """Take in the trial of each descent that is `going`. Others stay, or move there `afresh`."""
    k = d.trials % d.S.shape[1]
    slot = np.s_[:, k : k + 1]
    s, y = _changes(d.x, d.g, trial, g, out=(d.S[slot], d.Y[slot]))
    products = kernels.dot(s, y), kernels.dot(y, y)
    lower, d.rho[slot], scale, share = _judged(d.f, f, *products, d.scale, d.share, going)
    taken = lower + ~going if afresh else lower
    x = choose(taken, trial, d.x, out=(d.x,))
    g = choose(taken, g, d.g, out=(g,))
    return d.replace(
        x=x, f=choose(taken, f, d.f), g=g, scale=scale, share=share, trials=d.trials + 1
    )


@fused
def _either(going: Mask, trial: Array, start: Array, low: Array, high: Array) -> Array:
    return np.where(going, trial, np.clip(start, low, high))


def begin_again(
    d: State, problem: Problem, trial: Array, going: Mask, start: Array, reach: Array
) -> State:
    """Make the trials of those that are `going`. The others begin a new descent, at `start`."""
    trial = _either(going, trial, start, problem.low, problem.high, out=(trial,))
    d = learn(d, trial, *problem.value_and_gradient(trial), going, afresh=True)
    scale = np.where(going, d.scale, reach / np.sqrt(kernels.dot(d.g, d.g)))
    return d.replace(rho=choose(going, d.rho, 0.0), scale=scale, share=np.where(going, d.share, 1))


class Descents(Search):
    """One descent after another, inside the box. A step is one gradient, of whichever it is at."""

    uses_gradient = True
    points_held = "0.6 * memory"

    memory = Count("Moves that L-BFGS remembers", 10, most=1000, log=(3, 40))
    reach = Number(
        "Length of the first move of a descent", "width / 100", above=0, factor=(0.03, 50)
    )
    tolerance = Number(
        "The move below which a descent ends", "1e-12 * width", above=0, factor=(1, 1e9)
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        x = kernels.clip(state.x, problem.low, problem.high)
        descent = begin(x, *problem.value_and_gradient(x), self.reach, self.memory)
        return state.replace(**vars(descent))

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        trial, going, _ = propose(state, self.tolerance, (problem.low, problem.high))
        if going.all():
            return learn(state, trial, *problem.value_and_gradient(trial), going)
        state, start = self.next_start(state, ~going, problem, noise)
        return begin_again(state, problem, trial, going, start, self.reach)

    def next_start(
        self, state: State, ended: Mask, problem: Problem, noise: Noise
    ) -> tuple[State, Array]:
        """Say where those runs begin again whose descent has `ended`, at `state.x`."""
        raise NotImplementedError
