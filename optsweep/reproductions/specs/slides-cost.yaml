# "How expensive is SA-PEDS?" These are the cells of one row of slides-grids.
name: SA-PEDS at m = 128
method: {name: sa_peds, grid: {optimizer: adam, sigma: 10, shrink: 0.01}}
function: {name: ackley, shift: 2}
m: 128
N: [1, 2, 4, 8, 16, 32, 64, 128]
grid: {lr: 0.01}
runs: 1000
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
