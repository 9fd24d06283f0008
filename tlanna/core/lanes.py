"""Many games or trials at once, in the forms that XLA compiles to fast code. Each has a lane."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array, lax

from tlanna.core.device import on_cpu


def once(values: Any) -> Any:
    """`values` unchanged, but worked out once however many kernels read them.

    XLA copies cheap arithmetic into every kernel that needs its result, which makes a cycle ten times
    slower, but it never copies a division. So this divides by a one that only its last stage gets to see.

    It belongs on a value that takes more than a few operations and is read by several kernels, as is one
    that both coordinates of a vector need, or that is broadcast over more rows. A division, a root and a
    reduction are kept anyway. Elsewhere it costs a store and a load. It changes no result but by rounding.
    """

    def keep(array: Array) -> Array:
        number = array.astype(jnp.float32) if array.dtype == bool else array
        one = jnp.ones_like(number)
        one = lax.select(number == number, one, one)  # so that `vmap` gives it the same shape
        # Hidden alone, the one leaves a loop and is really divided by. Together, they cost a GPU a kernel.
        hide = lax.optimization_barrier
        kept = lax.div(*hide((number, one))) if on_cpu() else lax.div(number, hide(one))
        return kept > 0 if array.dtype == bool else kept

    return jax.tree.map(keep, values)


def where(condition: Array, chosen: Any, other: Any) -> Any:
    return jax.tree.map(lambda a, b: jnp.where(condition, a, b), chosen, other)


def take(array: Array, *index: Any) -> Array:
    """`array[index]`, without the checks that would cost more than the read."""
    start, sizes = (*index, *[0] * (array.ndim - len(index))), (1,) * len(index) + array.shape[len(index) :]
    return lax.dynamic_slice(array, _unsigned(start), sizes).reshape(sizes[len(index) :])


def gathered(array: Array, index: Array) -> Array:
    """`array[index]` for many indices, likewise."""
    return jnp.asarray(array).at[index].get(mode="promise_in_bounds", wrap_negative_indices=False)


def put(array: Array, value: Array, *index: Any) -> Array:
    """`array.at[index].set(value)`, likewise. One kernel on a CPU cannot hold a scatter."""
    start = (*index, *[0] * value.ndim)
    return lax.dynamic_update_slice(array, value[(None,) * len(index)], _unsigned(start))


def _unsigned(index: tuple[Any, ...]) -> list[Array]:
    """XLA then keeps it within bounds at one end only."""
    return [lax.convert_element_type(each, jnp.uint32) for each in index]


def in_turn(wanted: Array, visit: Callable[[Array, Any], Any], carry: Any) -> Any:
    """`carry = visit(n, carry)` for each n that is `wanted`, read off bits to spare branches."""
    width = min(len(wanted), 32)
    flags = jnp.pad(wanted, (0, -len(wanted) % width)).reshape(-1, width).astype(jnp.uint32)
    words = (flags << jnp.arange(width, dtype=jnp.uint32)).sum(axis=1, dtype=jnp.uint32)

    def visit_word(word: Array, carry: Any) -> Any:
        def visit_lowest(left: tuple[Array, Any]) -> tuple[Array, Any]:
            bits, carry = left
            lowest = lax.population_count(~bits & (bits - 1)).astype(jnp.int32)
            return bits & (bits - 1), visit(word * width + lowest, carry)

        return lax.while_loop(lambda left: left[0] != 0, visit_lowest, (take(words, word), carry))[1]

    return lax.fori_loop(jnp.int32(0), jnp.int32(len(words)), visit_word, carry)


def folded(combine: Callable[[Array, Array], Array], rows: Any) -> Array:
    """Reduce the first axis row by row; XLA's own reductions often run one lane at a time."""
    return once(functools.reduce(combine, rows))


def where_wanted(wanted: Array, compute: Callable[[Array], Array]) -> Array:
    """`compute(lane)` in the lanes that want it and else 0, lanes last. A CPU pays only for those."""
    if not on_cpu():
        return jnp.where(wanted, jax.vmap(compute, out_axes=-1)(jnp.arange(len(wanted))), 0)
    own = jax.eval_shape(compute, jnp.int32(0))
    zeros = jnp.zeros((len(wanted), *own.shape), own.dtype)
    return jnp.moveaxis(in_turn(wanted, lambda lane, found: put(found, compute(lane), lane), zeros), 0, -1)


def change_rows(tables: Array, row: Array, wanted: Array, change: Callable[[Array, Array], Array]) -> Array:
    """`tables[lane, row[lane]] = change(lane, that row)` in the lanes that want it."""

    def visit(lane: Array, tables: Array) -> Array:
        return put(tables, change(lane, take(tables, lane, take(row, lane))), lane, take(row, lane))

    if on_cpu():
        return in_turn(wanted, visit, tables)
    lanes = jnp.arange(len(row))
    rows = jax.vmap(change)(lanes, tables[lanes, row])
    return tables.at[jnp.where(wanted, lanes, len(lanes)), row].set(rows, mode="drop")
