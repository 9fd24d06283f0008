"""Between one run's arrays in NumPy and all lanes' on the device, where they may not fit the host."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from tlanna.core.device import on_cpu

BLOCK_BYTES = 2**25  # the most that goes to a GPU at once, unless one lane has more
SMALL_BYTES = 2**10  # in each lane. Such arrays come back whole, and once for all lanes


def stacked(own: Callable[[Any], Any], runs: Sequence[Any], lane_axes: Any) -> Any:
    """`own(run)` in each run's lane. `lane_axes` says along which axes, as `jax.vmap` takes it."""
    lanes, first = len(runs), own(runs[0])
    leaves, structure = jax.tree.flatten(first)
    axes = jax.tree.leaves(jax.tree.broadcast(lane_axes, first))
    size = lanes if on_cpu() else max(1, BLOCK_BYTES // sum((np.asarray(leaf).nbytes for leaf in leaves), 1))

    def block(start: int) -> list[np.ndarray]:
        trees = (first if run is runs[0] else own(run) for run in runs[start : start + size])
        parts = zip(*map(jax.tree.leaves, trees), strict=True)
        return [np.stack(part, axis) for part, axis in zip(parts, axes, strict=True)]

    if size >= lanes:
        return jax.tree.unflatten(structure, jax.device_put(block(0)))
    whole = _repeated(leaves, lanes, tuple(axes))
    for start in range(0, lanes, size):
        whole = jax.block_until_ready(_placed(whole, block(start), start, tuple(axes)))
    return jax.tree.unflatten(structure, whole)


def in_lane(arrays: Any, lane: int, lane_axes: Any = -1) -> Any:
    def own(axis: int, array: Any) -> np.ndarray:
        if not on_cpu() and array.nbytes > SMALL_BYTES * array.shape[axis]:
            return np.asarray(_taken(array, lane, axis))
        return np.asarray(array).take(lane, axis)

    return jax.tree.map(own, jax.tree.broadcast(lane_axes, arrays), arrays)


@partial(jax.jit, static_argnums=(1, 2))
def _repeated(leaves: list[Any], lanes: int, axes: tuple[int, ...]) -> list[Any]:
    return [jnp.expand_dims(leaf, axis).repeat(lanes, axis) for leaf, axis in zip(leaves, axes, strict=True)]


@partial(jax.jit, static_argnums=3, donate_argnums=0)
def _placed(whole: list[Any], block: list[Any], start: int, axes: tuple[int, ...]) -> list[Any]:
    return [
        lax.dynamic_update_slice_in_dim(array, part, start, axis)
        for array, part, axis in zip(whole, block, axes, strict=True)
    ]


@partial(jax.jit, static_argnums=2)
def _taken(array: Any, lane: int, axis: int) -> Any:
    return lax.dynamic_index_in_dim(array, lane, axis % array.ndim, keepdims=False)
