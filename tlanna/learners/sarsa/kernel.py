"""Sarsa(λ) with replacing traces, as in Stone, Sutton and Kuhlmann (2005).

An agent's step runs from one of its own decisions to its next, or to the episode's end, and pays the
rewards in between. Traces are kept as the agent's last few decisions: each newer decision takes over the
tiles that it shares with an older one, whatever its action, which leaves the older one a single run of tiles.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from tlanna.core.domain import NOBODY, Observation
from tlanna.core.lanes import change_rows, folded, take
from tlanna.core.learner import Choice, Kernel
from tlanna.core.selection import epsilon_greedy, value_of
from tlanna.core.values import Values
from tlanna.learners.sarsa.coding import Coding
from tlanna.learners.sarsa.sums import Runs, add_to_tiles, flattened, packed, read, unflattened, unpacked


class Rates(NamedTuple):
    alpha: Any  # (lanes,)
    lam: Any
    epsilon: Any
    gamma: Any
    shared: Any  # all agents use the first agent's table


class Memory(NamedTuple):
    """What each agent remembers of the episode. Its last `depth` decisions lie in a ring."""

    trace: Any  # float32 (agents, depth, lanes); 0 in an empty slot
    next_slot: Any  # int32 (agents, lanes)
    value: Any  # float32 (agents, lanes): of the last decision
    reward: Any  # float32 (agents, lanes): discounted, since then
    discount: Any  # float32 (agents, lanes): of the steps since then


class State(NamedTuple):
    sums: Any
    runs: Any
    memory: Any
    rates: Any


@dataclass(frozen=True)
class SarsaKernel(Kernel):
    coding: Coding
    depth: int  # of the traces, in decisions

    lane_axes = State(sums=0, runs=Runs(0, -1), memory=-1, rates=-1)

    def init(self, learner: Any, start: Values | None, random: np.random.Generator) -> State:
        sums = np.zeros(self.coding.shape, np.float32)
        if start is not None:
            sums[..., self.coding.visible] = self.coding.to_sums(start)
        agents, rows, _, _ = sums.shape
        tiles = np.zeros((agents, self.depth, rows), np.float32)
        decisions, own = tiles[..., 0], tiles[:, 0, 0]
        runs = Runs(tiles.astype(np.int32), decisions.astype(np.int32))
        memory = Memory(decisions, own.astype(np.int32), value=own, reward=own, discount=own)
        alpha, lam, epsilon, gamma = map(
            np.float32, (learner.alpha, learner.lam, learner.epsilon, learner.gamma)
        )
        rates = Rates(alpha, lam, epsilon, gamma, np.bool_(learner.shared))
        return State(flattened(self.coding, sums), runs, memory, rates)

    def act(self, state: State, seen: Observation, key: Array, may_explore: Array) -> Choice:
        owner, wanted = (
            _owner(state.rates, jnp.maximum(seen.agent, 0)),
            (seen.agent != NOBODY) | seen.truncated,
        )
        values = read(self.coding, state.sums, owner, self._bins(seen), wanted)
        return epsilon_greedy(key, values, jnp.where(may_explore, state.rates.epsilon, 0))

    def update(self, state: State, seen: Observation, choice: Choice, key: Array) -> State:
        """For the agent that decides, or for all of them where the episode ended."""
        sums, runs, memory, rates = state
        agents, rows, _, _ = self.coding.shape
        agent, span = jnp.arange(agents)[:, None], self.coding.span
        decides = agent == seen.agent
        reward = memory.reward + memory.discount * seen.reward
        discount = memory.discount * jnp.where(seen.steps > 0, rates.gamma, 1)
        td_error = reward + discount * jnp.where(seen.terminated, 0, value_of(choice)) - memory.value
        step = jnp.where(decides | seen.ended, rates.alpha * td_error / (span * rows), 0)
        sums = add_to_tiles(self.coding, sums, _owner(rates, agent), runs, step, memory.trace)

        bins = self._bins(seen)
        updated = read(
            self.coding, sums, _owner(rates, seen.agent), bins, seen.agent != NOBODY, choice.action
        )
        newest = decides[:, None] & (jnp.arange(self.depth)[:, None] == memory.next_slot[:, None])
        trace = jnp.where(newest, 1, memory.trace * jnp.where(decides, rates.lam * discount, 1)[:, None])
        next_slot = memory.next_slot + decides
        slot = folded(jnp.add, jnp.where(decides, memory.next_slot, 0))
        # It waits for `updated`, or XLA would copy the runs for fear of changing them before they are used.
        taking = (seen.agent != NOBODY) & ~jnp.isnan(updated[0])
        tiles = change_rows(runs.tiles, seen.agent, taking, partial(self._take_over, bins, slot))
        runs = Runs(tiles, jnp.where(newest, choice.action, runs.action))
        memory = Memory(
            trace=jnp.where(seen.ended, 0, trace),
            next_slot=jnp.where(next_slot == self.depth, 0, next_slot),
            value=jnp.where(decides, updated, memory.value),
            reward=jnp.where(decides, 0, reward),
            discount=jnp.where(decides, 1, discount),
        )
        return State(sums, runs, memory, rates)

    def export(self, state: State) -> Values:
        sums = unflattened(self.coding, state.sums)[..., self.coding.visible]
        return self.coding.to_values(sums[np.zeros(len(sums), int)] if state.rates.shared else sums)

    def _bins(self, seen: Observation) -> Array:
        return self.coding.bins(seen.features) + self.coding.visible.start

    def _take_over(self, bins: Array, slot: Array, lane: Array, runs: Array) -> Array:
        """Give a lane's decision the tiles that it activates, and cut them from its agent's older runs."""
        (first, length), new, span = unpacked(runs), bins[:, lane], self.coding.span
        ahead = new - first
        cut_from_front = jnp.where(ahead <= 0, jnp.clip(ahead + span, 0, length), 0)
        length = jnp.where(ahead > 0, jnp.minimum(length, ahead), length - cut_from_front)
        newest = jnp.arange(self.depth)[:, None] == take(slot, lane)
        return jnp.where(newest, packed(new, span), packed(first + cut_from_front, length))


def _owner(rates: Rates, agent: Array) -> Array:
    return jnp.where(rates.shared, 0, agent)
