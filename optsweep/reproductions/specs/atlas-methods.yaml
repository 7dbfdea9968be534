name: Every method, on its defaults and tuned
function:
  - {name: ackley, rotate: true}
  - {name: rastrigin, rotate: true}
  - {name: griewank, rotate: true}
  - {name: levy, rotate: true}
  - {name: rosenbrock, rotate: true}
  - {name: salomon, rotate: true}
  - styblinski_tang
  - schwefel
  - bbob
  - {name: lennard_jones, m: [12, 39]}
  - {name: thomson, m: [12, 36]}
m: [10, 40]
budget: 1000*m
gradient_weight: 3
stop: {gap: 1e-3}
success: {gap: 1e-3}
record: {points: 8}
runs: 64
seed: 2027
method:
  - sa_peds_auto
  - sa_peds
  - sa_peds_is
  - peds
  - restart
  - gd
  - lbgd
  - entropy_sgd
  - lbfgs
  - basin_hopping
  - cma_es
  - cbgd_auto
  - lshade
  - differential_evolution
  - pso
  - cbo
  - annealing
  - tempering
  - cbgd
  - cbgd_feedback
  # The winners of atlas-tuning.yaml.
  - name: sa_peds_auto
    label: sa_peds_auto tuned
    grid:
      favour: 4.89
      hop_share: 2.14
      hop_size: 1.34*(width / 8)
      hop_temperature: 0.0316
      learning: 0.128
      longest: 1.77*(1.5 * m)
      pace: 0.988
      patience: 0.706*(10 + 4 * m)
      prelude: 1.33*(15 * m)
      samples: 10
      sigma: 0.826*(width / 3)
      slower: 1.034
      slowness: 1.02*(2 + m)
  - name: sa_peds
    label: sa_peds tuned
    N: 3
    grid:
      lr: 2.39*(5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9))
      optimizer: adam
      shrink: 1.37*(sigma / (0.8 * steps))
      sigma: 0.934*(width / 4)
  - name: sa_peds_is
    label: sa_peds_is tuned
    N: 3
    grid:
      fresh: 1
      lr: 6.43*(5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9))
      min_ess: 0.648
      optimizer: adam
      shrink: 1.94*(sigma / (0.8 * steps))
      sigma: 1.02*(width / 4)
  - name: peds
    label: peds tuned
    N: 5
    grid:
      alpha_growth: 0.177*(min(100 / steps, 1) / (lr * steps))
      lr: 5.9*(5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9))
      optimizer: momentum
  - name: restart
    label: restart tuned
    N: 8
    grid:
      lr: 3.08*(5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9))
      optimizer: adam
  - name: gd
    label: gd tuned
    grid:
      lr: 10.2*(5 * width / steps if adam else 1 / max(5000 / width, curvature / 1.9))
      optimizer: adam
  - name: lbgd
    label: lbgd tuned
    N: 17
    grid:
      T: 0.00181*((width / 6)**2)
      beta: 10000.0
      dt: 100*(1 / max(80 * max(beta, 1) / T, beta * curvature))
      lr: 0.837
      warm_start: true
  - name: entropy_sgd
    label: entropy_sgd tuned
    N: 22
    grid: {epsilon: 3.25e-05, gamma: 0.534, inner_lr: '4.61*(1 / max(10, curvature))', lr: 1.61}
  - name: lbfgs
    label: lbfgs tuned
    grid: {memory: 40, reach: 0.03*(width / 100), tolerance: 112*(1e-12 * width)}
  - name: basin_hopping
    label: basin_hopping tuned
    grid:
      memory: 25
      reach: 18.6*(width / 100)
      stepsize: 2.46*(width / 20)
      stepwise_factor: 0.7
      temperature: 0.00879
      tolerance: 941*(1e-12 * width)
  - name: cma_es
    label: cma_es tuned
    grid:
      bounded: false
      growth: 1.77
      popsize: max(round(1*(4 + floor(3 * log(m)))), 2)
      restarts: ipop
      sigma0: 0.915*(width / 4)
  - name: cbgd_auto
    label: cbgd_auto tuned
    N: 17
    grid: {T_max: 2.25*((width / 4)**2), share: 0.218}
  - {name: lshade, label: lshade tuned, grid: {memory: 11, popsize: 'max(round(0.159*(18 * m)), 4)'}}
  - name: differential_evolution
    label: differential_evolution tuned
    grid:
      popsize: max(round(0.126*(15 * m)), 6)
      recombination: 0.8
      strategy: currenttobest1bin
  - {name: pso, label: pso tuned, N: 45, grid: {chi: 0.763, pull: 1.45, topology: global}}
  - name: cbo
    label: cbo tuned
    N: 58
    grid: {alpha: 27700.0, batch: 9, diffusion: anisotropic, dt: 1.0, partial: true, sigma: 0.606}
  - name: annealing
    label: annealing tuned
    N: 3
    grid: {cold: 7.434e-10, hot: 0.00708, stride: 1.92*(width / (4 * sqrt(m)))}
  - name: tempering
    label: tempering tuned
    N: 8
    grid: {cold: 9.558e-07, hot: 0.0531, stride: 3.31*(width / (4 * sqrt(m)))}
  - name: cbgd
    label: cbgd tuned
    N: 8
    grid: {T: 0.0001*((width / 6)**2), beta: 579.0, lr: 0.612}
  - name: cbgd_feedback
    label: cbgd_feedback tuned
    N: 17
    grid: {T: 0.00122*((width / 6)**2), beta: 10000.0, full_ess: 28.6, lr: 0.0383, slices: 1}
