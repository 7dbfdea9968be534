import numpy as np

from optsweep import Method, Number, fused, kernels


@fused
def is_better(value, median):
    return value <= median


class QuickCloud(Method):
    """The cloud, with compiled arithmetic."""

    name = "quick_cloud"
    uses_gradient = False

    radius = Number("Standard deviation of the first cloud", "width / 4", above=0)
    decay = Number("What each step leaves of it", "0.001 ** (1 / steps)", above=0, most=1)

    def step(self, state, problem, noise):
        samples = noise.normal(state.x, self.radius * self.decay**state.t, count=self.N)
        values = problem.value(samples)
        median = np.sort(values, axis=1)[:, [(self.N - 1) // 2]]
        better = is_better(values, median)
        total, count = kernels.weighted_sum(better, samples), kernels.weighted_sum(better, 1)
        return state.replace(x=total / count)
