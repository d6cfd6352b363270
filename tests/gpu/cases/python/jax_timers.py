"""Timers in JAX. A comment on each one's first line gives its model-labelled verdict."""

import time

import jax
import jax.numpy as jnp


@jax.jit
def layers(x):
    for _ in range(8):
        x = jnp.tanh(x @ x)
    return x.sum()


x = jnp.full((4096, 4096), 0.01).block_until_ready()

t = time.perf_counter()  # wrong: one-time-cost
layers(x).block_until_ready()
print(f"A: {(time.perf_counter() - t) * 1e3:.3f} ms")
for _ in range(3):
    float(layers(x))

t = time.perf_counter()  # wrong: unwaited-work
y = layers(x)
print(f"B: {(time.perf_counter() - t) * 1e3:.3f} ms")
y.block_until_ready()

t = time.perf_counter()  # right
layers(x).block_until_ready()
print(f"C: {(time.perf_counter() - t) * 1e3:.3f} ms")

t = time.perf_counter()  # right
float(layers(x))
print(f"D: {(time.perf_counter() - t) * 1e3:.3f} ms")

t = time.time()  # wrong: unwaited-work
for _ in range(5):
    y = layers(x)
print(f"E: {(time.time() - t) / 5 * 1e3:.3f} ms per call")
y.block_until_ready()

t = time.time()  # right
for _ in range(5):
    y = layers(x)
jax.block_until_ready(y)
print(f"F: {(time.time() - t) / 5 * 1e3:.3f} ms per call")

small = jnp.full((2048, 2048), 0.01)
for _ in range(3):
    layers(small).block_until_ready()
t = time.perf_counter()  # right
for _ in range(50):
    layers(small).block_until_ready()
print(f"G, GPU time: {(time.perf_counter() - t) / 50 * 1e3:.3f} ms per call")

y = layers(x)
t = time.perf_counter()  # wrong: earlier-work
layers(small).block_until_ready()
print(f"H: {(time.perf_counter() - t) * 1e3:.3f} ms")
