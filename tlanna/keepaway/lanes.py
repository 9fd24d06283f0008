"""Array helpers for many games at once, in the forms that XLA compiles to fast code.

Every array has the lanes as its last axis, and players or other alternatives as its first. Helpers take
single arrays, vectors or tuples of them.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tlanna.core.lanes import folded, once

Rows = Array | list[Array]

_ROW_BITS = np.int32(31)


def in_32_bits(method: Callable[..., Any]) -> Callable[..., Any]:
    """Trace `method` with JAX's default types and promotions, whatever the calling program has chosen."""

    @functools.wraps(method)
    def call(*arguments: Any, **keywords: Any) -> Any:
        with jax.enable_x64(False), jax.numpy_dtype_promotion("standard"), jax.numpy_rank_promotion("allow"):
            return method(*arguments, **keywords)

    return call


def rows(count: int) -> Array:
    """The numbers of `count` players, int32 (count, 1)."""
    return lax.broadcasted_iota(jnp.int32, (count, 1), 0)


def smaller(a: Any, b: Any) -> Array:
    """One instruction, where `jnp.minimum` takes three to care for NaN."""
    return jnp.where(a < b, a, b)


def larger(a: Any, b: Any) -> Array:
    return jnp.where(a > b, a, b)


def clip(value: Array, limit: Any) -> Array:
    """To within ±`limit`."""
    return larger(smaller(value, limit), -limit)


def _each(values: Rows) -> Sequence[Array]:
    if isinstance(values, list):
        return values
    return [lax.index_in_dim(values, row, keepdims=False) for row in range(len(values))]


def _fold(combine: Callable[[Array, Array], Array], values: Any) -> Any:
    return jax.tree.map(lambda array: folded(combine, _each(array)), values)


def total(values: Any) -> Any:
    return _fold(lax.add, values)


def least(values: Array) -> Array:
    return _fold(lambda a, b: lax.select(a < b, a, b), values)


def most(values: Array) -> Array:
    return _fold(lambda a, b: lax.select(a > b, a, b), values)


def count(conditions: Array) -> Array:
    """How many rows hold, as floats."""
    return total(conditions.astype(jnp.float32))


def pick(row: Array, values: Any) -> Any:
    """In each lane, the row of `values` that `row` names, or the first. Several rows pick several."""

    def choose(array: Array) -> Array:
        chosen, *others = _each(array)
        for index, other in enumerate(others, start=1):
            chosen = jnp.where(row == index, other, chosen)
        return chosen

    return once(jax.tree.map(choose, values))


def unpick(row: Array, values: Any, into: Any) -> Any:
    """The reverse of `pick`: `into`, with each row of `values` where that row of `row` says."""

    def place(array: Array, target: Array) -> Array:
        for index in range(len(array)):
            target = jnp.where(rows(len(target)) == row[index], array[index], target)
        return target

    return jax.tree.map(place, values, into)


def _numbered(values: Rows) -> list[Array]:
    """Non-negative values as integers in the same order, each with its row in its last five bits."""
    return [
        lax.bitcast_convert_type(value, jnp.int32) & ~_ROW_BITS | row
        for row, value in enumerate(_each(values))
    ]


def argmin(values: Rows) -> Array:
    """The first row that holds the least of up to 32 non-negative values."""
    return once(functools.reduce(lax.min, _numbered(values)) & _ROW_BITS)


def argsort(values: Array, first: int | None = None) -> Array:
    """The rows of up to 32 non-negative values in ascending order, or only the `first` few."""
    left, ordered = _numbered(values), []
    for _ in range(first or len(values)):
        for row in range(1, len(left)):
            left[0], left[row] = lax.min(left[0], left[row]), lax.max(left[0], left[row])
        ordered.append(left.pop(0) & _ROW_BITS)
    return stack(ordered)


def stack(parts: Sequence[Any]) -> Any:
    """Single rows and blocks of rows, one below the other."""
    return once(jax.tree.map(lambda *arrays: jnp.vstack(arrays), *once(list(parts))))
