# Every combination of the axes is a cell. An axis is a value, a list or a range.
name: Ackley, N by m
method:
  - {name: restart, grid: {optimizer: sgd}}
  - {name: peds, grid: {optimizer: sgd, alpha: 0, alpha_growth: 0.01}}
  - {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: [1, 2, 4, 8, 16]        # the dimension
N: [1, 2, 4, 8, 16, 32]    # particles or samples
grid: {lr: 0.01}           # for each method that has this parameter
runs: 100
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
