"""JAX functions for test_frameworks.py."""

import time

import jax
import jax.numpy as jnp
from jax import Array

calls = 0


@jax.jit
def gated(g: Array, u: Array) -> Array:
    return jax.nn.silu(g) * u


def gated_in_float64(g: Array, u: Array) -> Array:
    assert g.dtype == jnp.float64
    return g / (1 + jnp.exp(-g)) * u


@jax.jit
def faulty(g: Array, u: Array) -> Array:
    return jax.nn.gelu(g) * u


def unsorted_dict(g: Array, u: Array) -> dict[str, Array]:
    return {"sum": g + u, "product": g * u}


jitted_dict = jax.jit(unsorted_dict)


def relu(x: Array) -> Array:
    return jnp.maximum(x, 0)


def recompiles_always(x: Array) -> Array:
    return jax.jit(lambda y: 2 * y)(x)


def recompiles_later(x: Array) -> Array:
    global calls
    calls += 1
    return x[: 1 + calls // 8] * 2


def after_a_nap(x: Array) -> Array:
    time.sleep(0.02)
    return x


@jax.jit
def naps_in_the_background(x: Array) -> Array:
    return jax.pure_callback(after_a_nap, jax.ShapeDtypeStruct(x.shape, x.dtype), x @ x) + 1
