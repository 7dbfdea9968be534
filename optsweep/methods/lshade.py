import numpy as np

from optsweep.methods.parts.evolution import binomial, numbered, others, populate, select
from optsweep.protocol import Array, Count, Noise, Problem, Search, State, full, fused, kernels

#: The share of the population that counts as its best, and the archive's size beside it.
P_BEST = 0.11
ARCHIVE = 2.6
SMALLEST = 4
#: In place of a mean CR, this makes every CR of that entry 0, until it is next changed.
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
def gain(f_X: Array, f_Y: Array, F: Array, CR: Array) -> tuple:
    """Return whether Y is better, and its gain times F and times CR."""
    better = (f_Y < f_X) & np.isfinite(f_X - f_Y)
    gains = np.where(better, f_X - f_Y, 0)
    return better, gains * F, gains * CR


@fused
def archive_place(better: Array, counted: Array, room: Array, U: Array, first: Array) -> Array:
    """The next that is free, and if none is, any."""
    return np.where(better, first + np.where(counted <= room, counted - 1, U * room), -1)


@fused
def remembered(F2: Array, F1: Array, CR2: Array, CR1: Array, entry: Array) -> tuple:
    """Return the Lehmer means from their sums, and the entry to change, if there was a gain."""
    return F2 / F1, np.where(CR1 == 0, TERMINAL, CR2 / CR1), np.where(F1 > 0, entry, -1)


class Lshade(Search):
    """L-SHADE: differential evolution that learns its rates, while its population shrinks to 4.

    Fₖ ~ Cauchy(M_F, 0.1) within (0, 1] and CRₖ ~ N(M_CR, 0.1²), from a random entry of the memory
    Vₖ = Xₖ + Fₖ·(best − Xₖ + a − b), and halfway from Xₖ to a wall that this would cross
    Yₖ = Xₖ with the coordinates of Vₖ that a binomial crossover takes
    Xₖ ← Yₖ if f(Yₖ) ≤ f(Xₖ), and an Xₖ that was worse goes into the archive
    the next entry of the memory ← the Lehmer means of F and CR, weighted by the gains in f

    Here `best` is among the best 11%, a is another member, and b a member or in the archive. The
    worst members go, so that the population falls in a straight line over the budget.

    From Tanabe and Fukunaga (2014). If every gain came with CR = 0, the entry gives only CR = 0. As
    in their program, that lasts until the entry next changes; in their paper it lasts for good.
    """

    name = "lshade"
    revision = 2
    step_cost = "popsize / log(popsize)"
    points_held = "popsize"

    popsize = Count("Population at the start", "18 * m", least=SMALLEST, factor=(0.1, 4))
    memory = Count("Entries in the memory of rates", 6, most=1000, log=(2, 30))

    def init(self, state: State, problem: Problem, noise: Noise) -> State:
        runs, _, m = state.x.shape
        n = self.popsize
        X, f = populate(state.x, n, problem, noise)
        # Points stay where they are in the pool, whose first n `places` are the members'.
        pool = np.empty((runs, n + round(ARCHIVE * n), m))
        pool[:, :n] = X
        k = numbered(runs, n, 1)
        j = numbered(runs, 1, m)
        M = full((runs, self.memory, 3), [0.5, np.arctan(-5), 0.5])
        zero = full((runs, 1, 1), 0.0)
        counts = {"entry": zero, "archived": zero, "spent": n}
        return state.replace(pool=pool, places=k, f=f, M=M, k=k, j=j, **counts)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        pool = state.pool
        n = round(self.popsize - (self.popsize - SMALLEST) * min(state.spent / problem.steps, 1))
        s = self._best(state, n)
        room = round(ARCHIVE * n)

        def uniform(high: float) -> Array:
            return noise.uniform(0, high, count=n, size=1)

        means = kernels.pick(s.M, uniform(self.memory)).transpose(2, 0, 1)[..., None]
        F, CR = rates(*means, uniform(1), noise.normal(count=n, size=1))
        best = uniform(max(2, round(P_BEST * n)))
        a, b = others(noise, s.k, n, n + s.archived)
        X = kernels.pick(pool, s.places[:, :n])
        members = (kernels.Picked(pool, kernels.pick(s.places, k)) for k in (best, a, b))
        U = noise.uniform(count=n)
        first = uniform(problem.m)
        Y = trial(X, F, *members, U, CR, s.j, first, problem.low, problem.high, out=(U,))
        f_Y = problem.value(Y)

        taken, f = select(s.places[:, :n], s.f, f_Y)
        kernels.place(pool, taken, Y)
        better, *gains = gain(s.f, f_Y, F, CR)
        counted = s.archived + kernels.running_sum(better)
        kernels.place(pool, archive_place(better, counted, room, uniform(1), self.popsize), X)
        entry = self._remember(s, F, CR, *gains)
        return s.replace(
            f=f, entry=entry, archived=np.minimum(counted[:, -1:], room), spent=s.spent + n
        )

    def _best(self, s: State, n: int) -> State:
        """Keep the best n members, in their order, and as much of the archive as goes with them."""
        order = kernels.order(s.f)[:, :n]
        room = round(ARCHIVE * n)
        places = full((len(order), n + room, 1), self.popsize + np.arange(-n, room)[:, None])
        places[:, :n] = kernels.pick(s.places, order)
        f = kernels.pick(s.f, order)
        archived = np.minimum(s.archived, room)
        return s.replace(places=places, f=f, k=s.k[:, :n], archived=archived)

    def _remember(self, s: State, F: Array, CR: Array, gain_F: Array, gain_CR: Array) -> Array:
        """Change an entry of the memory, which holds M_F, its angle and M_CR. Return the next."""
        pairs = (gain_F, F), (gain_F, 1.0), (gain_CR, CR), (gain_CR, 1.0)
        sums = (kernels.weighted_sum(*pair) for pair in pairs)
        M_F, M_CR, entry = remembered(*sums, s.entry)
        kernels.place(s.M, entry, np.dstack([M_F, np.arctan(-10 * M_F), M_CR]))
        return (s.entry + (entry >= 0)) % self.memory
