import numpy as np

from optsweep import Method, Number


class Cloud(Method):
    """Sample a shrinking cloud, and move to the mean of its better half."""

    name = "cloud"
    uses_gradient = False

    radius = Number("Standard deviation of the first cloud", "width / 4", above=0)
    decay = Number("What each step leaves of it", "0.001 ** (1 / steps)", above=0, most=1)

    def step(self, state, problem, noise):
        samples = noise.normal(state.x, self.radius * self.decay**state.t, count=self.N)
        values = problem.value(samples)
        better = values <= np.median(values, axis=1, keepdims=True)
        return state.replace(x=np.mean(samples, axis=1, keepdims=True, where=better))
