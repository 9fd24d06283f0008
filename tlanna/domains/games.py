"""The task of an `Episodic` domain: its one game, played in every lane."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from tlanna.core.domain import NOBODY, Observation
from tlanna.core.lanes import once, where
from tlanna.core.noise import Noise, cycle_key
from tlanna.core.shapes import as_arrays, check_like
from tlanna.domains.episodic import Episodic
from tlanna.errors import InputError

ENDED, CUT_OFF = 0, 1  # an episode's outcome


class State(NamedTuple):
    game: Any
    seeds: Array
    cycle: Array
    age: Array  # of the episode, in steps
    ended: Array


@dataclass(frozen=True)
class Games:
    rules: Episodic

    def reset(self, seeds: Array) -> tuple[State, Observation]:
        return jax.vmap(self._reset, -1, -1)(seeds)

    def step(self, state: State, action: Array) -> tuple[State, Observation]:
        return jax.vmap(self._step, -1, -1)(state, action)

    def _reset(self, seeds: Array) -> tuple[State, Observation]:
        zero = jnp.int32(0)
        noise = Noise(cycle_key(seeds, zero))
        game = self._start(noise)
        # A part that starts as a whole number may become a fraction in a move.
        game = where(zero == 0, game, self._move(game, zero, noise)[0])
        return self._show(State(game, seeds, zero, zero, zero > 0), jnp.float32(0), zero > 0)

    def _step(self, state: State, action: Array) -> tuple[State, Observation]:
        """After an episode's end, a call only begins the next."""
        cycle, moves = state.cycle + 1, ~state.ended
        noise = Noise(cycle_key(state.seeds, cycle))
        moved, reward, terminated = self._move(state.game, action, noise)
        # Or XLA would repeat the move for each part of the state and the observation.
        moved = jax.tree.map(lambda part: once(part) if part.dtype == jnp.float32 else part, moved)
        game = where(moves, moved, self._start(noise))
        age, terminated = jnp.where(moves, state.age + 1, 0), moves & terminated
        after = State(game, state.seeds, cycle, age, terminated | (age >= self.rules.longest_episode))
        return self._show(after, jnp.where(moves, reward, 0), terminated)

    def _show(self, state: State, reward: Array, terminated: Array) -> tuple[State, Observation]:
        truncated = state.ended & ~terminated
        return state, Observation(
            features=self._observe(state.game),
            agent=jnp.where(state.ended, NOBODY, 0).astype(jnp.int32),
            reward=reward,
            terminated=terminated,
            truncated=truncated,
            outcome=jnp.where(truncated, CUT_OFF, ENDED).astype(jnp.int32),
            steps=(state.age > 0).astype(jnp.int32),
        )

    def _start(self, noise: Noise) -> Any:
        return as_arrays(f"{self._name}.start: the state", self.rules.start(noise))

    def _move(self, game: Any, action: Array, noise: Noise) -> tuple[Any, Array, Array]:
        name, result = f"{self._name}.move", self.rules.move(game, action, noise)
        if not isinstance(result, tuple) or len(result) != 3:
            raise InputError(f"{name} must return the state, the reward and whether the episode has ended")
        moved, reward, terminated = result
        check_like(f"{name}: the state", moved, game, types=False)
        check_like(f"{name}: the reward", reward, 0.0, types=False)
        check_like(f"{name}: whether the episode has ended", terminated, False)
        return as_arrays(name, moved), jnp.asarray(reward).astype(jnp.float32), terminated

    def _observe(self, game: Any) -> Array:
        name, features = f"{self._name}.observe: the features", self.rules.observe(game)
        features = jnp.asarray(features) if isinstance(features, list | tuple) else features
        check_like(name, features, jnp.zeros(len(self.rules.space.features)), types=False)
        return jnp.asarray(features).astype(jnp.float32)

    @property
    def _name(self) -> str:
        return type(self.rules).__name__
