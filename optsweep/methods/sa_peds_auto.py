from enum import IntEnum
from typing import ClassVar

import numpy as np

from optsweep.methods.parts.hopping import Hopping
from optsweep.methods.parts.round_smoothing import RoundSmoothing
from optsweep.methods.parts.shaped_smoothing import MOST_SHAPED, ShapedSmoothing
from optsweep.protocol import Array, Composite, Count, Noise, Number, Problem, State

#: A shaped smoothing stops growing when its samples have this many coordinates in all.
_MOST_NUMBERS = 2**19


class Kind(IntEnum):
    HOPS = 0
    ROUND = 1
    SHAPED = 2


class SaPedsAuto(Composite):
    """SA-PEDS that needs only the box and a budget: ever slower smoothings, in turn with hops.

    Each smoothing begins at the best point so far. The first are round, and take L = first,
    2·first, … steps, up to `longest`. In each, σ falls geometrically from `sigma` to sigma/(3√L),
    and a step evaluates f and ∇f at θ ± σzₖ, with zₖ ~ N(0, I):

    aₖ = (∇f₊ + ∇f₋)/2 and bₖ = zₖ(f₊ − f₋)/2σ both estimate the gradient of the smoothed f
    g = the mean of a and the mean of b, weighted by their inverse variances
    h = Σ zₖ·(∇f₊ − ∇f₋) / (2σ Σ‖zₖ‖²), its mean curvature
    θ ← θ − (first/L)^¾ · g/√(h² + ‖g‖²/mσ²), clipped to the box

    The rest learn a shape A, from A = I. A step evaluates f at λ points θ + σyₖ, in opposite pairs
    y = ±Az, and ∇f at one of the pairs:

    θ ← θ + pace·σ Σ wₖyₖ, clipped to the box, with wₖ = 2(λ + 1 − 2·rankₖ)/λ²
    u = Aᵀ(∇f₊ − ∇f₋), scaled to length 1
    A ← exp(η/m)·A(I + (exp(−η) − 1)uuᵀ), if m is at most 100
    σ ← σ·exp(−1/L)

    Those begin with λ = `samples` and L = `slowness`, which grow by 1.3 and by `slower` from one to
    the next. One ends where f looks quadratic, or when it is far behind the best point.

    The hops are a Metropolis chain over local minima, which L-BFGS finds from the end of the last
    smoothing, and then from X + N(0, jump²). A descent is given up once it nears X again, or cannot
    get low enough to be accepted. The jump grows after a hop that came back or went lower, and else
    shrinks. A chain that runs out of `patience` begins again at a fresh start, whose own descent
    counts for neither side below.

    After a smoothing, the hops get `hop_share`·`favour` times its cost if the last record was
    theirs, else `hop_share`/`favour` times. After a shaped one, each record renews the former.

    The falling σ is Gaussian homotopy, b and the ranks are from evolution strategies, A is squeezed
    as by Shor and Zhurbenko (1971), and the hops are those of Wales and Doye (1997).
    """

    name = "sa_peds_auto"
    revision = 5
    uses_gradient = True
    points_held = f"min(m, {MOST_SHAPED}) / 2 + max(samples, 2 * pairs) + 0.6 * memory"
    searches: ClassVar = {
        Kind.ROUND: RoundSmoothing,
        Kind.SHAPED: ShapedSmoothing,
        Kind.HOPS: Hopping,
    }

    first = RoundSmoothing.first
    longest = Number("Most steps of a round smoothing", "1.5 * m", least=0, factor=(0.2, 8))
    samples = Count(
        "λ in the first shaped smoothing", "8 + 2 * floor(2 * log(m))", least=4, factor=(0.5, 3)
    )
    slowness = Number("L in the first shaped smoothing", "2 + m", above=0, factor=(0.3, 3))
    slower = Number(
        "Factor on L from one shaped smoothing to the next", 1.3, least=1, linear=(1, 1.6)
    )
    prelude = Number(
        "What the hops may spend before any smoothing", "15 * m", least=0, factor=(0.2, 10)
    )
    hop_share = Number("Weight of the hops in the budget", 1.8, least=0, log=(0.25, 4))
    favour = Number("Factor in favour of whichever set the last record", 4, least=1, log=(1, 16))

    def plan(self, state: State, problem: Problem, noise: Noise) -> State:
        """It counts the smoothings of each kind, and what had been spent when a search `began`."""
        plan = super().plan(state, problem, noise)
        plan = plan.replace(kind=Kind.HOPS, until=self.prelude, reward=0, remnant=0)
        return plan.replace(L=0, rounds=0, shaped=0, began=0)

    def replan(self, state: State, problem: Problem, noise: Noise) -> State:
        """A smoothing follows the hops, and hops follow a smoothing."""
        hopped = state.kind == Kind.HOPS
        was_shaped = state.kind == Kind.SHAPED
        rounds = state.rounds + (state.kind == Kind.ROUND)
        shaped = state.shaped + was_shaped
        kind, size, L = self._smoothing(rounds, shaped, problem.m)

        best = np.where(np.isfinite(problem.best), problem.best, state.x)
        beat_record = was_shaped & (state.lowest < state.record)
        spent = problem.spent
        share = self.hop_share * (spent - state.began)
        return state.replace(
            kind=np.where(hopped, kind, Kind.HOPS),
            size=np.where(hopped, size, 1),
            x=np.where(hopped | beat_record, best, state.end),
            L=L,
            until=spent + share * np.where(state.lead, self.favour, 1 / self.favour),
            reward=share * self.favour * was_shaped,
            remnant=share / self.favour,
            rounds=rounds,
            shaped=shaped,
            began=spent,
        )

    def _smoothing(self, rounds: Array, shaped: Array, m: int) -> tuple[Array, Array, Array]:
        """Return the kind, size and L of the smoothing that follows so many of each kind."""
        steps = self.first * 2**rounds
        is_round = steps <= self.longest
        lam = np.minimum(self.samples * 1.3**shaped, max(self.samples, _MOST_NUMBERS // m))
        kind = np.where(is_round, Kind.ROUND, Kind.SHAPED)
        size = np.where(is_round, 1, lam // 2 * 2)
        L = np.where(is_round, steps, self.slowness * self.slower**shaped)
        return kind, size, L
