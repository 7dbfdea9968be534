# A function of your own, as a formula over the vector x.
name: Tilted double well
method: [restart, peds, sa_peds]
function:
  expression: sum(x**4 - 3*x**2 + x)
  label: double well
  bounds: [-3, 3]
  minimizer: -1.3008
m: [2, 4, 8, 16]
N: [2, 8, 32]
runs: 100
