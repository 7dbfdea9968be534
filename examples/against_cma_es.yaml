# benchmarks/self_tuning.py repeats this at m = 32 and 64.
name: sa_peds_auto against cma_es
method: [sa_peds_auto, cma_es, {name: cma_es, label: bounded cma_es, grid: {bounded: true}}]
function:
  - {name: ackley, rotate: true}
  - {name: rastrigin, rotate: true}
  - {name: griewank, rotate: true}
  - {name: levy, rotate: true}
  - {name: rosenbrock, rotate: true}
  - {name: salomon, rotate: true}
  - {name: schwefel, rotate: true}
m: 10
budget: 20000*m
runs: 64
seed: 2027
stop: {gap: 1e-3}
success: {gap: 1e-3}
