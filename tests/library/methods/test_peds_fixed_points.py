"""Appendix C of the slides: minima stay stable, saddles stay saddles, maxima become saddles."""

import numpy as np
import pytest

from optsweep.methods.peds import Peds
from optsweep.protocol.method import State

CURVATURES = {"minimum": [1.0, 3.0], "saddle": [2.0, -1.0], "maximum": [-1.0, -2.0]}
TURN = np.array([[0.6, -0.8], [0.8, 0.6]])


class Critical:
    """A function with a critical point at 0, of the given curvatures, and not quadratic."""

    def __init__(self, curvatures):
        self.hessian = TURN @ np.diag(curvatures) @ TURN.T

    def gradient(self, x):
        return np.sin(x) @ self.hessian + x**2


def rates(kind, N, alpha, projector):
    """The eigenvalues of the flow's Jacobian, from differences of the method's own step."""
    size, runs = 2 * N, 8 * N
    lr, alpha, growth = (np.full((runs, 1, 1), value) for value in (0.01, alpha, 0.0))
    method = Peds(N, optimizer="sgd", lr=lr, alpha=alpha, alpha_growth=growth, projector=projector)
    x = 1e-7 * np.eye(runs, size).reshape(runs, N, 2)
    flow = (method.step(State(x=x, t=0, moments=[]), Critical(CURVATURES[kind]), None).x - x) / 0.01
    assert not flow[size:].any()  # The critical point itself stays fixed.
    return np.sort(np.linalg.eigvals(flow[:size].reshape(size, size) / 1e-7).real)


@pytest.mark.parametrize("alpha", [0.1, 5.0])
@pytest.mark.parametrize(
    ("N", "projector", "rank"),
    [(2, "mean", 1), (5, "mean", 1), (6, 3, 3), (3, [[0.5, 0.25, 0.25]] * 3, 1)],
)
@pytest.mark.parametrize("kind", CURVATURES)
def test_only_minima_attract_and_nothing_repels_in_every_direction(kind, N, projector, rank, alpha):
    found = rates(kind, N, alpha, projector)
    expected = [-curvature for curvature in CURVATURES[kind]] * rank + [-alpha] * 2 * (N - rank)
    assert found == pytest.approx(sorted(expected), abs=1e-5)
    assert found[0] < 0
    assert (found[-1] < 0) == (kind == "minimum")


def test_one_particle_keeps_a_maximum():
    assert (rates("maximum", 1, 1.0, "mean") > 0).all()
