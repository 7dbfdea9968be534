# The slides report a failure on Rosenbrock. This tries their rate and optimizer, and others.
name: Rosenbrock
method:
  - restart
  - {name: peds, grid: {alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {sigma: 10, shrink: 0.01}}
function: {name: rosenbrock, shift: none}
m: [2, 10]
N: 20
grid:
  optimizer: [sgd, adam]
  lr: {log: [1e-6, 10], num: 8}
runs: 200
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
