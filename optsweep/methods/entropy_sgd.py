import numpy as np

from optsweep import kernels
from optsweep.methods.base import Method, Noise, Problem, State
from optsweep.parameters import Number


class EntropySgd(Method):
    """Entropy-SGD: follow a running average of a nearly noiseless chain that is tied to w.

    γₜ = gamma·(1 + scoping)ᵗ
    x ← x − η·(∇f(x) + γₜ(x − w)) + √(2η)·ε·ξ and μ ← 0.75μ + 0.25x, N times from x = μ = w
    w ← w − lr·(w − μ)

    η is `inner_lr` and ε is `epsilon`. The chain is stable only while η·(curvature + γₜ) < 2.
    From Chaudhari et al., Entropy-SGD: biasing gradient descent into wide valleys (2017).
    """

    name = "entropy_sgd"
    points_held = "1"

    lr = Number("The share of the way to μ that a step goes", 1, least=0)
    gamma = Number("How tightly the chain is tied to w at the start", 0.03, least=0)
    scoping = Number("The share by which γ grows each step", "min(0.001, 1 / steps)", least=0)
    inner_lr = Number("η, the learning rate of the chain", "1 / max(10, curvature)", above=0)
    epsilon = Number("ε, the thermal noise of the chain", 1e-4, least=0)

    def step(self, state: State, problem: Problem, noise: Noise) -> State:
        w = x = state.x
        pull = self.inner_lr * self.gamma * (1 + self.scoping) ** state.t
        rate, deviation = -self.inner_lr, np.sqrt(2 * self.inner_lr) * self.epsilon
        anchor, kept, four_mu = pull * w, 1 - pull, 4 * w
        for _ in range(self.N):
            drawn = kernels.add_scaled(noise.normal(anchor, deviation), kept, x)
            x = kernels.add_scaled(drawn, rate, problem.gradient(x))
            four_mu = kernels.add_scaled(x, 0.75, four_mu)
        return state.replace(x=kernels.add_scaled(w, self.lr, four_mu / 4 - w))
