"""The compiled programs that play games from one decision to the next.

One game needs a single cycle for that and another thirty, so they must not wait for each other. They lie in
a table, a row each, and queue for the few lanes that are simulated. A game that arrives yields its lane.
"""

from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tlanna.core.device import WIDE_VECTORS
from tlanna.core.domain import NOBODY
from tlanna.core.lanes import in_turn, put, take, where
from tlanna.core.linking import one_kernel
from tlanna.keepaway.game import Keepaway, State
from tlanna.keepaway.lanes import in_32_bits
from tlanna.keepaway.replay.scene import Positions, scene_of

# Fixed, so that one compilation serves any number of games, and a game's rounding never depends on it.
LANES = 32
TABLE_ROWS = 80  # under 120 kB for any teams; JAX 0.12 would not link the loop around a larger table
SPARE_ROW = TABLE_ROWS - 1  # what a lane plays when no game is left for it

# Higher levels unroll the loops over lanes into scalar code, before they could be vectorised.
COMPILER_OPTIONS: dict[str, Any] = WIDE_VECTORS | {"xla_backend_optimization_level": 1}


class Arrival(NamedTuple):
    """Where a game has arrived: at a decision, or at the end of its episode."""

    features: Any  # meaningless at an end
    keeper: Any  # NOBODY at an end
    ended: Any
    outcome: Any
    cycle: Any  # within the episode; at an end, its duration
    waited: Any  # cycles since the episode's previous decision; 0 at its first
    skipped_episodes: Any  # those that ended without a decision on the way here
    skipped_cycles: Any


class _Game(NamedTuple):
    report: Arrival
    scene: Positions  # at an end, that of the cycle before, since the state already shows the next episode
    state: State


class _Queue(NamedTuple):
    table: Array  # int32 (rows, words)
    served: Array  # how many orders have been given a lane
    games: _Game  # those in the lanes
    orders: Array  # int32 (2, lanes): their rows and actions


def _new_game(rules: Keepaway, seeds: Array) -> _Game:
    """As if an episode had just ended."""
    state, seen = rules.reset(seeds)
    zero = jnp.zeros_like(seen.agent)
    report = Arrival(seen.features, zero + NOBODY, zero == 0, zero, zero, zero, zero, zero)
    return _Game(report, scene_of(state), state)


def _arrived(game: _Game) -> Array:
    return game.report.ended | (game.report.keeper != NOBODY)


def _play_cycle(rules: Keepaway, game: _Game, action: Array) -> _Game:
    before = game.report
    state, seen = rules.step(game.state, action)
    waited, skipped_episodes, skipped_cycles = (
        jnp.where(_arrived(game), 0, count)
        for count in (before.waited, before.skipped_episodes, before.skipped_cycles)
    )
    under_way = (before.keeper != NOBODY) | (waited > 0)  # somebody has decided in this episode
    ended, skipped = seen.ended & under_way, seen.ended & ~under_way
    cycle = jnp.where(before.ended, 0, before.cycle) + 1
    report = Arrival(
        features=seen.features,
        keeper=seen.agent,
        ended=ended,
        outcome=seen.outcome,
        cycle=jnp.where(skipped, 0, cycle),
        waited=waited + under_way,
        skipped_episodes=skipped_episodes + skipped,
        skipped_cycles=skipped_cycles + jnp.where(skipped, cycle, 0),
    )
    return _Game(report, where(ended, game.scene, scene_of(state)), state)


def _reseat(rules: Keepaway, orders: Array, lane: Array, queue: _Queue) -> _Queue:
    """Put a lane's game back in its row, and give the lane to the next in order."""

    def own(lanes: Array) -> Array:
        return lax.dynamic_index_in_dim(lanes, lane, lanes.ndim - 1, allow_negative_indices=False)

    def seat(lanes: Array, value: Array) -> Array:
        return lax.dynamic_update_index_in_dim(lanes, value, lane, -1, allow_negative_indices=False)

    table = put(queue.table, _pack(jax.tree.map(own, queue.games))[0], take(queue.orders, 0, lane))
    order = take(orders, jnp.minimum(queue.served, SPARE_ROW))
    games = jax.tree.map(seat, queue.games, unpack(take(table, order[0]), shapes(rules)))
    return _Queue(table, queue.served + 1, games, seat(queue.orders, order))


@one_kernel
def _advance(rules: Keepaway, table: Array, orders: Array) -> tuple[Array, Array]:
    reseat = partial(_reseat, rules, orders)

    def busy(queue: _Queue) -> Array:
        return queue.orders[0] != SPARE_ROW

    def play(queue: _Queue) -> _Queue:
        games = _play_cycle(rules, queue.games, queue.orders[1])
        return in_turn(_arrived(games) & busy(queue), reseat, queue._replace(games=games))

    idle = jax.tree.map(lambda leaf: jnp.zeros((*leaf.shape, LANES), leaf.dtype), shapes(rules))
    empty = _Queue(table, jnp.int32(0), idle, jnp.full((2, LANES), SPARE_ROW, jnp.int32))
    start = in_turn(orders[:LANES, 0] != SPARE_ROW, reseat, empty)
    table = lax.while_loop(lambda queue: busy(queue).any(), play, start).table
    return table, table[:, : words(shapes(rules).report)]


def _begin(rules: Keepaway, table: Array, seeds: Array, chosen: Array) -> Array:
    return jnp.where(chosen[:, None], _pack(_new_game(rules, seeds)), table)


class Programs(NamedTuple):
    """Each takes a table, int32 (TABLE_ROWS, words), and uses it up."""

    begin: Any  # (table, seeds, chosen) gives the table with a new game in each chosen row
    advance: Any  # (table, orders) gives it and its reports. An order is a row's number and its action


@cache
@in_32_bits
def programs(rules: Keepaway, device: Any) -> Programs:
    """Compiled for `device`, and the same under any of JAX's options."""

    def compiled(function: Any, *arguments: tuple[tuple[int, ...], type]) -> Any:
        place = jax.sharding.SingleDeviceSharding(device)
        table = (TABLE_ROWS, words(shapes(rules))), np.int32
        abstract = [jax.ShapeDtypeStruct(*argument, sharding=place) for argument in (table, *arguments)]
        lowered = jax.jit(partial(function, rules), donate_argnums=0).lower(*abstract)
        return jax.disable_jit(False)(lowered.compile(COMPILER_OPTIONS))

    with jax.disable_jit(False), jax.default_device(device):
        return Programs(
            compiled(_begin, ((2, TABLE_ROWS), np.uint32), ((TABLE_ROWS,), bool)),
            compiled(_advance, ((TABLE_ROWS, 2), np.int32)),
        )


@cache
def shapes(rules: Keepaway) -> _Game:
    """Those of one game's arrays."""
    lanes = jax.eval_shape(partial(_new_game, rules), np.zeros((2, TABLE_ROWS), np.uint32))
    return jax.tree.map(lambda leaf: jax.ShapeDtypeStruct(leaf.shape[:-1], leaf.dtype), lanes)


def words(arrays: Any) -> int:
    return sum(leaf.size for leaf in jax.tree.leaves(arrays))


def _pack(games: _Game) -> Array:
    """A row of words for each lane."""
    parts = [a.astype(jnp.int32) if a.dtype == bool else a.view(jnp.int32) for a in jax.tree.leaves(games)]
    return jnp.concatenate([part.reshape(-1, part.shape[-1]) for part in parts]).T


def unpack(rows: Any, arrays: Any) -> Any:
    """The first `arrays` in one row or many, of JAX or NumPy. The rows stay the first axis."""
    leaves, structure = jax.tree.flatten(arrays)
    parts, start = [], 0
    for leaf in leaves:
        part = rows[..., start : start + leaf.size].reshape(rows.shape[:-1] + leaf.shape)
        parts.append(part != 0 if leaf.dtype == bool else part.view(leaf.dtype))
        start += leaf.size
    return jax.tree.unflatten(structure, parts)
