name: A cloud beside the field
method: [cloud, sa_peds, cbo, cma_es]
function:
  - {name: ackley, rotate: true}
  - {name: rastrigin, rotate: true}
m: 4
N: 40
budget: 4000
runs: 20
stop: {gap: 0.1}
success: {gap: 0.1}
