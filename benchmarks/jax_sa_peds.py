"""SA-PEDS on Ackley in JAX, with jit, vmap and scan, in float32."""

import time

import jax
import jax.numpy as jnp


def ackley(x):
    radius = jnp.sqrt(jnp.mean(x * x) + 1e-30)
    return -20 * jnp.exp(-0.2 * radius) - jnp.exp(jnp.mean(jnp.cos(2 * jnp.pi * x)))


def one_run(key, m, N, steps):
    def step(carry, t):
        x, first, second = carry
        noise = jax.random.normal(jax.random.fold_in(key, t), (N, m))
        samples = x + jnp.maximum(10 - 0.01 * t, 0) * noise
        direction = jax.vmap(jax.grad(ackley))(samples - 2).mean(0)
        first, second = 0.9 * first + 0.1 * direction, 0.999 * second + 0.001 * direction**2
        scale = jnp.sqrt(second / (1 - 0.999 ** (t + 1))) + 1e-8
        return (x - 0.01 * first / (1 - 0.9 ** (t + 1)) / scale, first, second), None

    x = jax.random.uniform(key, (m,), minval=-10, maxval=10)
    return jax.lax.scan(step, (x, jnp.zeros(m), jnp.zeros(m)), jnp.arange(steps))[0][0]


def nanoseconds_per_coordinate(m, N, steps=200):
    """The best of JAX's generators and of two batch sizes, compiling excluded."""
    times = []
    for generator in ("threefry2x32", "rbg"):
        for numbers in (2**15, 2**17):
            keys = jax.random.split(jax.random.key(0, impl=generator), numbers // (m * N))
            run = jax.jit(jax.vmap(lambda key: one_run(key, m, N, steps))).lower(keys).compile()
            began = time.perf_counter()
            run(keys).block_until_ready()
            times.append((time.perf_counter() - began) * 1e9 / (len(keys) * steps * m * N))
    return min(times)
