# Fig. 2.5 of the thesis. It steps by ηu with η = 0.03, which is lr = η/T here.
name: Four descents of a quadratic
method:
  - {name: gd, grid: {lr: 0.03}}
  - exact_descent
  - cbgd
  - {name: lbgd, grid: {dt: 0.002}}
function: {name: quadratic, params: {a: [1, 25]}}
N: 500
grid: {T: 0.5, beta: 5, lr: 0.06}
runs: 1000
steps: 150
start: {point: [3, 3]}
record: {points: 151}
success: {distance: 0.01}
