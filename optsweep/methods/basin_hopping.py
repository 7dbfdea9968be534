import numpy as np

from optsweep.methods.parts.metropolis import decide
from optsweep.methods.parts.quasi_newton import Descents
from optsweep.methods.parts.weights import choose
from optsweep.protocol import Array, Mask, Noise, Number, Problem, State, fused, kernels


@fused
def adapt(jump: Array, hops: Array, taken: Array, ended: Mask, c: Array, width: Array) -> Array:
    due = ended & (hops > 0) & (hops == 50 * np.floor(hops / 50))
    return np.where(due, np.where(taken > hops / 2, np.minimum(jump / c, width), c * jump), jump)


class BasinHopping(Descents):
    """Basin hopping: a Metropolis chain over local minima, inside the box.

    y = the end of a descent by L-BFGS from X + U(−jump, jump)
    X ← y with probability min(1, exp((f(X) − f(y))/temperature))
    jump ← jump/c at every 50th hop if over half were accepted so far, else c·jump

    From Wales and Doye (1997), with SciPy's rule for the jump.
    """

    name = "basin_hopping"
    revision = 2

    temperature = Number(
        "Temperature of the chain, in the units of f", "f_unit", least=0, log=(1e-3, 100)
    )
    stepsize = Number(
        "Largest jump in each coordinate, at first", "width / 20", above=0, factor=(0.1, 10)
    )
    stepwise_factor = Number(
        "c, which adapts the jump. At 1 it stays fixed", 0.9, above=0, most=1, linear=(0.7, 1)
    )

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        zero = 0 * self.stepsize
        chain = {"X": state.x, "f_X": zero + np.inf, "hops": zero - 1, "taken": zero - 1}
        return super().init(state, problem, noise).replace(jump=zero + self.stepsize, **chain)

    def next_start(
        self, state: State, ended: Mask, problem: Problem, noise: Noise
    ) -> tuple[State, Array]:
        s = state
        acceptable, _ = decide(s.f_X, s.f, self.temperature, noise.uniform(size=1))
        accepted = ended * acceptable
        X = choose(accepted, s.x, s.X)
        f_X = choose(accepted, s.f, s.f_X)
        hops = s.hops + ended
        taken = s.taken + accepted
        jump = adapt(s.jump, hops, taken, ended, self.stepwise_factor, problem.high - problem.low)
        s = s.replace(X=X, f_X=f_X, hops=hops, taken=taken, jump=jump)
        start = kernels.add_scaled(X, jump, noise.uniform(-1.0, 1.0))
        begun = np.isfinite(f_X) | ~ended  # A chain cannot begin where f is undefined.
        if not begun.all():
            start = choose(begun, start, noise.uniform(*problem.start))
        return s, start
