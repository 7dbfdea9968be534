# Fig. 2.6 of the thesis. It steps by ηu with η = 0.05, which is lr = η/T here, and states no dt.
name: Three descents of a non-convex function
method:
  - {name: gd, grid: {lr: 0.05}}
  - cbgd
  - {name: lbgd, grid: {dt: 0.002}}
  - {name: lbgd, label: warm lbgd, grid: {dt: 0.002, warm_start: true}}
function: pavanelli
N: 500
grid: {T: 0.8, beta: 5, lr: 0.0625}
runs: 1000
steps: 100
start: {point: [1, 1]}
record: {points: 101}
success: {gap: 0.1}
