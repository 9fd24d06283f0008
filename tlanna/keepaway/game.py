"""Keepaway as a task: the server, the referee and the benchmark's players, one cycle at a time."""

from dataclasses import dataclass
from typing import NamedTuple

import jax.numpy as jnp
from jax import Array

from tlanna.core import noise
from tlanna.core.domain import NOBODY, Observation
from tlanna.core.lanes import once, where
from tlanna.core.linking import one_kernel
from tlanna.core.spaces import Space
from tlanna.errors import InputError
from tlanna.keepaway import perception, physics, referee, spec, tactics
from tlanna.keepaway.geometry import Vec
from tlanna.keepaway.lanes import in_32_bits
from tlanna.keepaway.perception import Cycle, Sight
from tlanna.keepaway.physics import Ball, Players
from tlanna.keepaway.planning import Plan, replan
from tlanna.keepaway.possession import Possession, possess
from tlanna.keepaway.tactics import Scene


class State(NamedTuple):
    """`players` and `ball` are the truth, in metres from the field's centre."""

    players: Players  # position, velocity and body (radians), each (keepers + takers, lanes), keepers first
    ball: Ball  # position and velocity, each (lanes,)
    sight: Sight
    plan: Plan
    possession: Possession
    taken_for: Array  # int32 (lanes,): the referee's counter
    seeds: Array  # uint32 (2, lanes)
    cycle: Array  # uint32 (lanes,): cycles since the reset


@dataclass(frozen=True)
class Keepaway:
    """Keepers keep the ball from takers inside a square of side `field` metres, for as long as they can.

    A keeper who can kick the ball decides in every cycle: action 0 holds it, and action k passes to the k-th
    nearest team-mate. An episode ends when the takers have won the ball (`spec.TAKEN`) or it has left the
    square (`spec.OUT`), and the next starts at once. Its duration is the number of steps that it took.
    """

    keepers: int = 4
    takers: int = 3
    field: float = 30.0

    def __post_init__(self) -> None:
        spec.check(self.keepers, self.takers, self.field)

    @property
    def space(self) -> Space:
        return spec.space(self.keepers, self.takers, self.field)

    @one_kernel
    @in_32_bits
    def reset(self, seeds: Array) -> tuple[State, Observation]:
        if seeds.dtype != jnp.uint32 or seeds.ndim != 2 or len(seeds) != 2:
            raise InputError(f"seeds must be uint32 of shape (2, games), not {seeds.dtype} of {seeds.shape}")
        keepers, clock = self.keepers, jnp.zeros_like(seeds[0])
        key = noise.cycle_key(seeds, clock)
        zeros = jnp.zeros((keepers + self.takers, len(clock)), jnp.float32)
        nowhere, nobody, none = Vec(zeros, zeros), zeros > 0, clock.astype(jnp.int32)
        players, ball = referee.line_up(zeros, key, keepers, self.field)
        cycle = Cycle(players, players, ball, restarted=none == 0, kicked=nowhere, passed=nobody)
        blind = Sight(zeros.astype(jnp.int32), nobody, nobody, Ball(nowhere, nowhere), zeros, nowhere, zeros)
        sight = perception.look(blind, cycle, keepers, key)
        possession, features = possess(sight, cycle, none, keepers)
        plan = Plan(nobody[:keepers], nowhere[:keepers], nowhere[keepers:])
        state = State(players, ball, sight, plan, possession, none, seeds, clock)
        return state, _observation(features, possession.agent, none != 0, none, steps=0)

    @one_kernel
    @in_32_bits
    def step(self, state: State, action: Array) -> tuple[State, Observation]:
        action, shape = jnp.asarray(action), state.cycle.shape
        if not jnp.issubdtype(action.dtype, jnp.integer) or action.shape not in (shape, (1,), ()):
            raise InputError(
                f"actions must be integers of shape {shape}, not {action.dtype} of {action.shape}"
            )
        keepers, field, clock = self.keepers, self.field, once(state.cycle + 1)
        key = once(noise.cycle_key(state.seeds, clock))
        before, ball, sight, possession = once(state.players), state.ball, state.sight, state.possession

        action = once(jnp.where(possession.committed == spec.HOLD, jnp.int32(action), possession.committed))
        passer = jnp.where(action == spec.HOLD, NOBODY, possession.holder)
        plan = replan(state.plan, sight.informed, before, ball, field)
        scene = Scene(
            before, ball, sight, plan, possession.holder, passer != NOBODY, possession.target(action)
        )
        command, kicked = tactics.decide(scene, key)

        players, ball = physics.advance(before, ball, command, key)
        ended, outcome, taken_for = referee.judge(players, ball, state.taken_for, keepers, field)
        players, ball = once(
            where(ended, referee.line_up(players.body, key, keepers, field), (players, ball))
        )

        cycle = Cycle(before, players, ball, ended, kicked, before.number == passer)
        sight = perception.look(sight, cycle, keepers, key)
        possession, features = possess(sight, cycle, action, keepers)
        state = State(players, ball, sight, plan, possession, taken_for, state.seeds, clock)
        return state, _observation(features, possession.agent, ended, outcome, steps=1)


def _observation(features: Array, agent: Array, ended: Array, outcome: Array, steps: int) -> Observation:
    """The keepers are paid 1 for each cycle, and no episode is cut off."""
    cycles = jnp.full_like(agent, steps)
    return Observation(features, agent, cycles.astype(jnp.float32), ended, cycles < 0, outcome, cycles)
