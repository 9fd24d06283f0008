"""Reading and changing the sums of a `Coding`, which lie flat in each lane: (lanes, places)."""

import math
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tlanna.core.device import on_cpu
from tlanna.core.lanes import gathered, in_turn, take, where_wanted
from tlanna.learners.sarsa.coding import Coding

_LENGTH_BITS = 7
_FEW_ROWS, _ROWS_AT_ONCE = 20, 8  # a core reads few fastest without a loop, and more in such pieces


class Runs(NamedTuple):
    """The tiles that each agent's last `depth` decisions still hold in each row, and their actions."""

    tiles: Any  # int32 (lanes, agents, depth, rows), by `packed`
    action: Any  # int32 (agents, depth, lanes)


def packed(first: Array, length: Array | int) -> Array:
    """One number for a run, so that XLA changes it in place."""
    return first << _LENGTH_BITS | length


def unpacked(run: Array) -> tuple[Array, Array]:
    return run >> _LENGTH_BITS, run & (2**_LENGTH_BITS - 1)


def flattened(coding: Coding, sums: np.ndarray) -> np.ndarray:
    """One lane's, from the shape of its `coding`."""
    return sums.transpose(_order(coding)).ravel()


def unflattened(coding: Coding, sums: np.ndarray) -> np.ndarray:
    return sums.reshape(np.take(coding.shape, _order(coding))).transpose(_order(coding))


def _order(coding: Coding) -> tuple[int, ...]:
    """Of the axes in memory. Where an update changes one bin, the actions share a cache line."""
    return (0, 1, 3, 2) if coding.span == 1 else (0, 1, 2, 3)


def _strides(coding: Coding) -> tuple[int, ...]:
    """From one agent, row, action and bin to the next."""
    return unflattened(coding, np.empty(math.prod(coding.shape), np.int8)).strides


def _place(coding: Coding, *index: Any) -> Array:
    """Worked out for all rows at once, it leaves a core free to wait for many of them together."""
    return jnp.uint32(sum(map(jnp.multiply, index, _strides(coding))))


def read(
    coding: Coding, sums: Array, owner: Array, bins: Array, wanted: Array, action: Array | None = None
) -> Array:
    """The values of all actions, (actions, lanes), or of one, (1, lanes), at `bins` (rows, lanes)."""
    first, actions = (0, coding.space.actions) if action is None else (action, 1)
    places, stride = _place(coding, owner, np.arange(len(bins))[:, None], first, bins), _strides(coding)[2]

    def value(lane: Array) -> Array:
        def add(row: Array, total: Array) -> Array:
            start = lane.astype(jnp.uint32), take(places, row, lane)
            stretch = lax.dynamic_slice(sums, start, (1, (actions - 1) * stride + 1))
            return total + lax.slice_in_dim(stretch[0], 0, None, stride)

        unroll = _ROWS_AT_ONCE if len(bins) > _FEW_ROWS and on_cpu() else True
        return lax.fori_loop(0, len(bins), add, jnp.zeros(actions, sums.dtype), unroll=unroll)

    return where_wanted(wanted, value)


def add_to_tiles(coding: Coding, sums: Array, owner: Array, runs: Runs, step: Array, trace: Array) -> Array:
    """Add each agent's `step` (agents, lanes), times `trace` (agents, depth, lanes), to its runs."""
    return (_add_in_turn if on_cpu() else _add_at_once)(coding, sums, owner, runs, step, trace)


def _overlaps(span: int) -> Array:
    """For a run of each length, how many tiles it shares with each bin of its window.

    The window is the 2 × span − 1 bins around its first tile that can change, made whole vectors.
    """
    offset, length = np.arange(2 * span if span > 1 else 1) - span + 1, np.arange(span + 1)[:, None]
    return jnp.asarray(np.minimum(offset + span, length - offset).clip(0, length), jnp.float32)


def _windows(coding: Coding, owner: Array, action: Array, tiles: Array) -> tuple[Array, Array]:
    """The place of the window of a decision's run in each row, which is the last axis; and its length."""
    first, length = unpacked(tiles)
    return _place(coding, owner, np.arange(tiles.shape[-1]), action, first - coding.span + 1), length


def _add_in_turn(coding: Coding, sums: Array, owner: Array, runs: Runs, step: Array, trace: Array) -> Array:
    """Visit only the runs that change."""
    (lanes, _, depth, rows), overlaps = runs.tiles.shape, _overlaps(coding.span)

    def add_for_agent(number: Array, sums: Array) -> Array:
        agent, lane = lax.div(number, lanes), lax.rem(number, lanes)

        def add_for_decision(slot: Array, sums: Array) -> Array:
            amount = take(step, agent, lane) * take(trace, agent, slot, lane)
            action, tiles = take(runs.action, agent, slot, lane), take(runs.tiles, lane, agent, slot)
            places, lengths = _windows(coding, take(owner, agent, lane), action, tiles)

            def add_window(row: Array, sums: Array) -> Array:
                start = lane.astype(jnp.uint32), take(places, row)
                change = amount * take(overlaps, take(lengths, row))[None]
                window = lax.dynamic_slice(sums, start, change.shape)
                return lax.dynamic_update_slice(sums, window + change, start)

            return lax.fori_loop(0, jnp.where(amount != 0, rows, 0), add_window, sums)

        return lax.fori_loop(0, depth, add_for_decision, sums)

    return in_turn((step != 0).ravel(), add_for_agent, sums)


def _add_at_once(coding: Coding, sums: Array, owner: Array, runs: Runs, step: Array, trace: Array) -> Array:
    """One scatter for each agent's decision. Its windows never meet, so a GPU's result is repeatable."""
    lanes, agents, depth, _ = runs.tiles.shape

    def add_for_decision(number: Array, sums: Array) -> Array:
        agent, slot = divmod(number, depth)
        amount = step[agent] * trace[agent, slot]
        action, tiles = runs.action[agent, slot, :, None], runs.tiles[:, agent, slot]
        places, lengths = _windows(coding, owner[agent, :, None], action, tiles)
        lane = jnp.where(amount != 0, jnp.arange(lanes), lanes).astype(jnp.uint32)
        start = jnp.stack(jnp.broadcast_arrays(lane[:, None], places), -1)
        windows = amount[:, None, None] * gathered(_overlaps(coding.span), lengths)
        layout = lax.ScatterDimensionNumbers((2,), (0,), (0, 1))
        return lax.scatter_add(sums, start, windows, layout, mode="drop")

    return lax.fori_loop(0, agents * depth, add_for_decision, sums)
