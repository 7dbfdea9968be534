name: Methods on their defaults
method: [
  sa_peds_auto, sa_peds, sa_peds_is, peds, restart, gd, lbgd, entropy_sgd,
  cma_es, cbgd_auto, differential_evolution, cbo, annealing, tempering,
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
runs: 16
seed: 2027
stop: {gap: 1e-3}
success: {gap: 1e-3}
