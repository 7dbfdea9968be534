# The three grids of the SA-PEDS slides: 192 cells of 1,000 runs.
name: Ackley, N by m
method:
  - {name: restart, grid: {optimizer: sgd}}
  - {name: peds, grid: {optimizer: sgd, alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: [1, 2, 4, 8, 16, 32, 64, 128]
N: [1, 2, 4, 8, 16, 32, 64, 128]
grid: {lr: 0.01}
runs: 1000
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
