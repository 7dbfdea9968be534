name: Methods on their defaults
method: [
  sa_peds_auto, sa_peds, sa_peds_is, peds, restart, gd, lbgd, entropy_sgd, lbfgs, basin_hopping,
  cma_es, cbgd_auto, lshade, differential_evolution, pso, cbo, annealing, tempering,
  cbgd, cbgd_feedback,
]
function:
  - {name: ackley, rotate: true}
  - {name: rastrigin, rotate: true}
  - {name: levy, rotate: true}
  - {name: rosenbrock, rotate: true}
  - styblinski_tang
  - schwefel
m: 10
budget: 10000
runs: 64
seed: 2027
stop: {gap: 1e-3}
success: {gap: 1e-3}
