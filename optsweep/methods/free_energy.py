"""What the methods of the thesis share: they descend the free energy instead of f."""

from optsweep import kernels
from optsweep.arrays import Array
from optsweep.methods.base import Method, State
from optsweep.parameters import Number


class FreeEnergyDescent(Method):
    """A method that descends F(w) = −log ∫ N(x; w, T·I) e^(−βf(x)) dx.

    ∇F = (w − ⟨x⟩)/T, where ⟨x⟩ is the mean under that integrand. The methods differ only in how
    they find ⟨x⟩.
    """

    lr = Number("The share of the way to ⟨x⟩ that a step goes", 0.1, least=0)
    T = Number("Horizon: the variance of the smoothing", "(width / 6)**2", above=0)
    beta = Number("Inverse temperature", 5, above=0)

    def approach(self, state: State, mean: Array) -> State:
        """w ← w + lr·(⟨x⟩ − w)"""
        return state.replace(x=kernels.add_scaled(state.x, self.lr, mean - state.x))
