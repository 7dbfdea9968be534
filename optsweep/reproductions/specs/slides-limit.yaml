# Not in the slides, which end on this question. Both methods start with a spread of 1 about the same centre.
name: The limit of many particles, on Rastrigin
method:
  - {name: peds, grid: {alpha: 1.5, alpha_growth: 0}}
  - {name: sa_peds, grid: {sigma: 1, shrink: 0.0028}}
function: {name: rastrigin, shift: none}
m: 4
N: [4, 16, 64, 256, 1024, 4096]
grid: {optimizer: sgd, lr: 0.004}
runs: 16
steps: 300
start: {low: -4, high: 4, spread: 1}
