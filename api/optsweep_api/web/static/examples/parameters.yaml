# How much does a method hang on two of its parameters?
name: SA-PEDS on Rastrigin, lr by sigma
method: sa_peds
function: rastrigin
m: [2, 4]
N: 16
grid:
  lr: {log: [0.001, 1], num: 7}
  sigma: [0.25, 0.5, 1, 2, 4]
runs: 100
success: {distance: 0.5}
