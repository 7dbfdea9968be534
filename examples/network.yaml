name: Wide valleys of a small network
method:
  - {name: gd, grid: {lr: [0.1, 0.3]}}
  - {name: entropy_sgd, grid: {inner_lr: [0.1, 0.3]}}
  - {name: cbgd, grid: {lr: 1, T: 0.001, beta: [300, 3000]}}
function: network
budget: 20000
runs: 64
seed: 2027
start: {low: -1, high: 1}
success: {value: 0.01}
