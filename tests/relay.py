"""A small domain with all that Keepaway lacks: signed features and rewards, and episodes that are cut off."""

from dataclasses import dataclass

import jax.numpy as jnp

from tlanna.core.domain import NOBODY, Domain, Observation
from tlanna.core.noise import cycle_key, uniform
from tlanna.core.spaces import Feature, Space

LONGEST = 25


@dataclass(frozen=True)
class Relay(Domain):
    """Agents decide at random moments. Action 1 is the least likely to end an episode."""

    agents: int = 3

    @property
    def space(self):
        widths = {"near": 2.0, "far": 3.0, "angle": 1.0}
        features = (Feature(name, int(name == "angle"), width, 3.0, -1.0) for name, width in widths.items())
        return Space(tuple(features), action_groups=(0, 1, 1), agents=self.agents)

    def task(self):
        return self

    def reset(self, seeds):
        zero = jnp.zeros(seeds.shape[1], jnp.int32)
        return self._observe(seeds, zero, zero, zero > 0, zero)

    def step(self, state, action):
        seeds, cycle, agent, age, ended = state
        risk = jnp.where(agent == NOBODY, 0.01, jnp.where(action == 1, 0.02, 0.2))
        lost = ~ended & (uniform(cycle_key(seeds, cycle), 9) < risk)
        return self._observe(seeds, cycle + 1, jnp.where(ended, 0, age + 1), lost, jnp.int32(~ended))

    def _observe(self, seeds, cycle, age, lost, steps):
        draws = uniform(cycle_key(seeds, cycle), jnp.arange(6)[:, None])
        cut = ~lost & (age == LONGEST)
        agent = jnp.where(lost | cut | (draws[3] < 0.4), NOBODY, (self.agents * draws[4]).astype(jnp.int32))
        reward = steps * jnp.floor(4 * draws[5] - 1)  # −1, 0, 1 or 2
        seen = Observation(4 * draws[:3] - 1, agent, reward, lost, cut, cycle % 2, steps)
        return (seeds, cycle, agent, age, lost | cut), seen
