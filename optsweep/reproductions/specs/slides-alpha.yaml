# The slides' α is the attraction of PEDS, held constant here, and the shrinking rate of SA-PEDS.
name: Sensitivity to α
method:
  - {name: peds, grid: {optimizer: sgd, alpha: {log: [0.001, 100], num: 11}, alpha_growth: 0}}
  - name: sa_peds
    grid:
      optimizer: adam
      sigma: 10
      shrink: [0.001, 0.003, 0.006, 0.008, 0.009, 0.01, 0.012, 0.015, 0.02, 0.03, 0.1]
function: {name: ackley, shift: 2}
m: [2, 10]
N: 20
grid: {lr: 0.01}
runs: 500
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
