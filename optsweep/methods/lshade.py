import numpy as np

from optsweep.methods.parts.evolution import binomial, numbered, others, populate, survive
from optsweep.protocol import Array, Count, Noise, Problem, Search, State, full, fused, kernels

#: The share of the population that counts as its best, and the archive's size beside it.
P_BEST, ARCHIVE = 0.11, 2.6
SMALLEST = 4
#: In place of a mean CR, this makes every later CR of that entry 0.
TERMINAL = -1.0


@fused
def rates(M_F: Array, angle: Array, M_CR: Array, U: Array, xi: Array) -> tuple[Array, Array]:
    """Return F and CR. The Cauchy distribution is positive above its `angle`, arctan(−10·M_F)."""
    drawn = angle + U * (np.pi / 2 - angle)
    return np.minimum(M_F + 0.1 * np.sin(drawn) / np.cos(drawn), 1), np.clip(M_CR + 0.1 * xi, 0, 1)


@fused
def trial(
    X: Array,
    F: Array,
    best: Array,
    a: Array,
    b: Array,
    U: Array,
    CR: Array,
    j: Array,
    first: Array,
    low: Array,
    high: Array,
) -> Array:
    V = X + F * (best - X + a - b)
    V = np.where(low > V, (low + X) / 2, np.where(high < V, (high + X) / 2, V))
    return np.where(binomial(U, CR, j, first), V, X)


@fused
def gain(f_X: Array, f_Y: Array) -> Array:
    return np.where((f_Y < f_X) & np.isfinite(f_X - f_Y), f_X - f_Y, 0)


class Lshade(Search):
    """L-SHADE: differential evolution that learns its rates, while its population shrinks to 4.

    Fₖ ~ Cauchy(M_F, 0.1) within (0, 1] and CRₖ ~ N(M_CR, 0.1²), from a random entry of the memory
    Vₖ = Xₖ + Fₖ·(best − Xₖ + a − b), and halfway from Xₖ to a wall that this would cross
    Yₖ = Xₖ with the coordinates of Vₖ that a binomial crossover takes
    Xₖ ← Yₖ if f(Yₖ) ≤ f(Xₖ), and an Xₖ that was worse goes into the archive
    the next entry of the memory ← the Lehmer means of F and CR, weighted by the gains in f

    Here `best` is among the best 11%, a is another member, and b a member or in the archive. The
    worst members go, so that the population falls in a straight line over the budget.

    From Tanabe and Fukunaga (2014).
    """

    name = "lshade"
    points_held = "popsize"

    popsize = Count("Population at the start", "18 * m", least=SMALLEST)
    memory = Count("Entries in the memory of rates", 6, most=1000)

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        (runs, _, m), n = state.x.shape, self.popsize
        state, zero = populate(state, n, problem, noise), full((runs, 1, 1), 0.0)
        # The archive follows the population, so that b is picked from one array.
        pool = full((runs, n + round(ARCHIVE * n), m), 0.0)
        pool[:, :n] = state.X
        M_F, M_CR = (full((runs, self.memory, 1), 0.5) for _ in range(2))
        own, j = numbered(runs, n, 1), numbered(runs, 1, m)
        counts = {"archived": zero, "entry": zero, "spent": n}
        return State(
            x=state.x, t=0, pool=pool, f=state.f, M_F=M_F, M_CR=M_CR, own=own, j=j, **counts
        )

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        pick, uniform, order = kernels.pick, noise.uniform, kernels.order(state.f)
        n = round(self.popsize - (self.popsize - SMALLEST) * min(state.spent / problem.steps, 1))
        s = self._shrunk(state, order, n)
        X, archive = s.pool[:, :n], s.pool[:, self.popsize :]

        entry, angles = uniform(0, self.memory, count=n, size=1), np.arctan(-10 * s.M_F)
        means = (pick(part, entry) for part in (s.M_F, angles, s.M_CR))
        F, CR = rates(*means, uniform(count=n, size=1), noise.normal(count=n, size=1))
        best = pick(s.elite, uniform(0, s.elite.shape[1], count=n, size=1))
        a, b = others(noise, s.own[:, :n], n, n + s.archived)
        members = best, pick(X, a), pick(s.pool, np.where(b < n, b, b - n + self.popsize))
        U, first = uniform(count=n), uniform(0, problem.m, count=n, size=1)
        Y = trial(X, F, *members, U, CR, s.j, first, problem.low, problem.high, out=(U,))
        f_Y = problem.value(Y)

        gains, room = gain(s.f, f_Y), round(ARCHIVE * n)
        counted = s.archived + np.cumsum(gains > 0, axis=1)
        places = np.where(counted <= room, counted - 1, uniform(0, room, count=n, size=1))
        kernels.place(archive, np.where(gains > 0, places, -1), X)
        f = survive(s.replace(X=X), Y, f_Y).f
        archived = np.minimum(counted[:, -1:], room)
        return self._learned(s, gains, F, CR).replace(f=f, archived=archived, spent=s.spent + n)

    def _shrunk(self, s: State, order: Array, n: int) -> State:
        """Keep the best n members, and note the `elite` among them."""
        elite = kernels.pick(s.pool, order[:, : max(2, round(P_BEST * n))])
        if n == s.f.shape[1]:
            return s.replace(elite=elite)
        s.pool[:, :n] = kernels.pick(s.pool, order[:, :n])
        archived = np.minimum(s.archived, round(ARCHIVE * n))
        return s.replace(elite=elite, f=kernels.pick(s.f, order[:, :n]), archived=archived)

    def _learned(self, s: State, gains: Array, F: Array, CR: Array) -> State:
        def lehmer_mean(rates: Array) -> Array:
            return kernels.weighted_sum(gains * rates, rates) / kernels.weighted_sum(gains, rates)

        M_F, M_CR = lehmer_mean(F), lehmer_mean(CR)
        terminal = np.isnan(M_CR) | (kernels.pick(s.M_CR, s.entry) == TERMINAL)
        entry = np.where(M_F > 0, s.entry, -1)
        kernels.place(s.M_F, entry, M_F)
        kernels.place(s.M_CR, entry, np.where(terminal, TERMINAL, M_CR))
        return s.replace(entry=(s.entry + (M_F > 0)) % self.memory)
