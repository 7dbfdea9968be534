# Figs. 1.1 and 2.1 to 2.4 of the thesis. It never states its function: ripple stands in for it.
name: CBGD on a line
method: cbgd
function: ripple
N: 500
grid: {T: [0.001, 0.01, 0.1], beta: 5, lr: 1}
runs: 4000
steps: 15
success: {distance: 0.05}
