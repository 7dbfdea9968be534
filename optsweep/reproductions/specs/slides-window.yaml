# Appendix B against plain SA-PEDS. A window that is never renewed spends exactly `fresh` gradients
# a step, as sa_peds does with that N. Smoother gradients lengthen Adam's moves, so sa_peds also
# runs with larger rates.
name: A sliding window of gradients
method:
  - {name: sa_peds, N: [1, 2, 4, 8, 16, 32, 64]}
  - name: sa_peds
    label: tuned sa_peds
    N: [1, 2, 4, 8, 16]
    grid: {lr: [0.01, 0.02, 0.05, 0.1, 0.2]}
  - {name: sa_peds_is, label: window, grid: {min_ess: 0}}
  - {name: sa_peds_is, label: renewed window, grid: {min_ess: 0.5}}
function: {name: ackley, shift: 2}
m: [2, 10]
N: 64
grid: {optimizer: adam, lr: 0.01, sigma: 10, shrink: 0.01, fresh: [1, 2, 4, 8, 16]}
runs: 1000
steps: 1000
start: {low: -10, high: 10, spread: 10}
success: {distance: 0.5, judge: any}
