# Both comparisons of Appendix A: plain descent against Adam, for SA-PEDS and for PEDS.
# The author's code sums N gradients where we average them, so its 0.01 is 0.2 for sa_peds with sgd.
name: The choice of optimizer
method:
  - {name: sa_peds, grid: {sigma: 10, shrink: 0.01, lr: [0.01, 0.03, 0.1, 0.2, 1, 3]}}
  - {name: peds, grid: {alpha: 0, alpha_growth: {log: [1e-7, 0.01], num: 6}, lr: [0.01, 0.1]}}
function: {name: ackley, shift: 2}
m: [2, 64]
N: 20
grid: {optimizer: [sgd, adam]}
runs: 200
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
