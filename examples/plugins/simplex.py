"""A whole-run solver that wraps one of SciPy's."""

from scipy.optimize import minimize

from optsweep import Number, Solver


class NelderMead(Solver):
    """Nelder and Mead's simplex, restarted whenever it has converged."""

    name = "nelder_mead"
    libraries = ("scipy",)

    tolerance = Number("When a search has converged", 1e-8, above=0)

    def solve(self, f, x0, rng):
        while True:
            minimize(f, x0, method="Nelder-Mead", tol=self.tolerance)
            x0 = f.fresh_starts(rng, 1)[0]
