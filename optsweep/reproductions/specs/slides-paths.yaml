# The paths that the SA-PEDS slides show, at m = 2 and m = 10.
name: Paths on Ackley
method:
  - {name: restart, grid: {optimizer: sgd}}
  - {name: peds, grid: {optimizer: sgd, alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: [2, 10]
N: 20
grid: {lr: 0.01}
runs: 1000
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
