# Tune basin hopping on 20 atoms. docs/baselines.md takes its winner on to 38.
name: Basin hopping on a Lennard-Jones cluster
method: basin_hopping
function: lennard_jones
m: 60
budget: 8000
stop: {gap: 0.001}
tune:
  runs: 600
  for: ert
  over:
    temperature: {log: [0.1, 3]}
    stepsize: {log: [0.15, 1]}
    reach: {log: [0.01, 1]}
    tolerance: {log: [1e-5, 0.01]}
runs: 64
