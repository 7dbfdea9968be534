# √T runs from a 96th to a sixth of the box's width. benchmarks/self_tuning.py repeats this on ripple.
name: cbgd_auto against a grid of fixed T and beta
method:
  - cbgd_auto
  - name: cbgd
    grid:
      T: {log: [0.466, 119.3], num: 5}
      beta: [1, 5, 25, 125, 625]
      lr: [0.01, 0.1, 1]
function: ackley
m: [2, 10]
N: 20
budget: 20000
runs: 400
seed: 2027
success: {distance: 0.5}
