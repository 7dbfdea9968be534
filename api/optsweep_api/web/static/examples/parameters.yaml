# How much does a method hang on two of its parameters?
name: SA-PEDS on Rastrigin, lr by sigma
method: sa_peds
function: rastrigin
m: 4
N: 16
grid:
  lr: [0.003, 0.01, 0.03, 0.1, 0.3, 1]
  sigma: [0.25, 0.5, 1, 2, 4]
runs: 100
success: {distance: 0.5}
