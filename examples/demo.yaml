# A corner of the experiment of the SA-PEDS slides, in a few seconds.
name: Ackley, N by m (small)
method:
  - {name: restart, grid: {optimizer: sgd}}
  - {name: peds, grid: {optimizer: sgd, alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: [1, 2, 4, 8, 16]
N: [1, 2, 4, 8, 16, 32]
grid: {lr: 0.01}
runs: 100
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
