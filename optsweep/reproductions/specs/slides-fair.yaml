# The slides give Adam to SA-PEDS alone, one rate to all, and an optimum near the starts. Here each
# method gets both optimizers and a range of rates and of schedules, and the optimum may move.
name: The three methods on equal terms
method:
  - restart
  - {name: peds, grid: {alpha: 0, alpha_growth: [1e-7, 1e-6, 1e-5, 1e-4, 0.01]}}
  - {name: sa_peds, grid: {sigma: 10, shrink: 0.01}}
  - {name: sa_peds, grid: {sigma: 20, shrink: 0.02}}
  - {name: sa_peds, grid: {sigma: 40, shrink: 0.04}}
function:
  - {name: ackley, label: optimum at 2, shift: 2}
  - {name: ackley, label: random optimum, shift: random}
m: [2, 8, 32]
N: 20
grid:
  optimizer: [sgd, adam]
  lr: [0.01, 0.03, 0.1, 0.3, 1, 3, 10]
runs: 200
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
