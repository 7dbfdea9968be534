# The settings of the slides' three grids, taken to m = 1,024.
name: The N for 90% success on Ackley
method:
  - {name: restart, grid: {optimizer: sgd}}
  - {name: peds, grid: {optimizer: sgd, alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: [1, 2, 3, 4, 16, 64, 256, 1024]
grid: {lr: 0.01}
threshold: {axis: N, from: 1, to: 256, rate: 0.9, precision: 0.2}
runs: 256
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
