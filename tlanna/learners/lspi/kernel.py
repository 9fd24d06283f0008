"""Least-squares policy iteration in small steps: play a round of decisions, fit, and move towards the fit.

All agents share the weights, and a transition runs from one decision to any agent's next.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tlanna.core.domain import NOBODY, Observation
from tlanna.core.lanes import folded, once, take, where_wanted
from tlanna.core.learner import Choice, Kernel
from tlanna.core.linking import one_kernel
from tlanna.core.noise import uniform
from tlanna.core.selection import best_action
from tlanna.core.spaces import Space
from tlanna.core.values import Values
from tlanna.errors import InputError
from tlanna.learners.lspi.equations import Equations, Transitions, lstd, solve
from tlanna.learners.lspi.roles import Ties, by_role
from tlanna.learners.lspi.splines import Splines, knots_of, space_is_bounded

_SOFTMAX_DRAW = 1
_ROUNDING = 2e-5  # a ridge that grows with the equations, since a fixed one drowns in their rounding
_STATES_PER_WEIGHT = 16  # at which a start of another kind is copied


class Rates(NamedTuple):
    gamma: Any
    lam: Any
    alpha: Any
    memory: Any
    temperature: Any
    cooling: Any
    smoothing: Any


class Since(NamedTuple):
    """What has followed the last decision."""

    reward: Any  # discounted
    discount: Any  # 0 once the episode has ended
    known: Any  # 0 if it was cut off


class Fit(NamedTuple):
    """What changes only between rounds."""

    knots: Any
    weights: Any
    equations: Equations
    rounds: Any


class State(NamedTuple):
    fit: Fit
    rows: Any  # float32 (lanes, decisions, features + 4): the features, the action, and the `Since` before it
    filled: Any
    since: Since
    rates: Rates


@dataclass(frozen=True)
class LspiKernel(Kernel):
    space: Space
    joint: bool
    decisions: int

    @property
    def ties(self) -> Ties:
        return by_role(self.space, self.joint)

    def init(self, learner: Any, start: Values | None, random: np.random.Generator) -> State:
        splines, zero = self._as_splines(start, random), np.float32(0)
        size = len(self.ties.slots) * self.ties.points
        equations = Equations(np.zeros((size, size), np.float32), np.zeros(size, np.float32))
        return State(
            Fit(splines.knots, splines.weights, equations, rounds=zero),
            rows=np.zeros((self.decisions, len(self.space.features) + 1 + len(Since._fields)), np.float32),
            filled=np.int32(0),
            since=Since(zero, zero, zero),
            rates=Rates(*(np.float32(getattr(learner, name)) for name in Rates._fields)),
        )

    @one_kernel
    def act(self, state: State, seen: Observation, key: Array, may_explore: Array) -> Choice:
        def q_values(lane: Array) -> Array:
            fit = jax.tree.map(lambda array: take(array, lane), state.fit)
            # No matrix product, whose rounding may vary by lane.
            shares = once(self._splines(fit).basis(take(seen.features.T, lane))) * fit.weights
            return folded(jnp.add, shares.swapaxes(0, 1)).sum(axis=1)

        values = once(where_wanted((seen.agent != NOBODY) | seen.truncated, q_values))
        odds = jax.nn.softmax(values / _temperature(state.fit, state.rates), axis=0)
        drawn = (odds.cumsum(axis=0)[:-1] <= uniform(key, _SOFTMAX_DRAW)).sum(axis=0, dtype=jnp.int32)
        best = best_action(key, values)
        return Choice(jnp.where(may_explore, drawn, best), values, may_explore & (drawn != best))

    def update(self, state: State, seen: Observation, choice: Choice, key: Array) -> State:
        reward, discount, known = state.since
        since = Since(
            reward + discount * seen.reward,
            jnp.where(seen.ended, 0, discount * jnp.where(seen.steps > 0, state.rates.gamma, 1)),
            jnp.where(seen.truncated & ~seen.terminated & (discount > 0), 0, known),
        )
        # The next free row is written in every cycle, and kept if somebody decides.
        row = jnp.vstack([seen.features, choice.action, *since]).T
        rows = state.rows.at[jnp.arange(len(row)), state.filled].set(row, unique_indices=True)
        decides = seen.agent != NOBODY
        since = Since(*(jnp.where(decides, fresh, own) for fresh, own in zip((0, 1, 1), since, strict=True)))

        def fit_one_lane(carry: tuple[Fit, Array]) -> tuple[Fit, Array]:
            fits, filled = carry
            lane = filled.argmax()
            fit = self._refitted(*jax.tree.map(lambda array: array[lane], (fits, rows, state.rates)))
            return jax.tree.map(lambda array, own: array.at[lane].set(own), fits, fit), filled.at[lane].set(0)

        fit, filled = lax.while_loop(
            lambda carry: carry[1].max() == self.decisions, fit_one_lane, (state.fit, state.filled + decides)
        )
        return State(fit, rows, filled, since, state.rates)

    def export(self, state: State) -> Values:
        return self._splines(state.fit).as_table(self.space)

    def _splines(self, fit: Fit) -> Splines:
        return Splines(self.ties.terms, fit.knots, fit.weights)

    @jax.default_matmul_precision("highest")
    def _refitted(self, fit: Fit, rows: Array, rates: Rates) -> Fit:
        """One lane's, after a round. The first round places the knots."""
        features, action = rows[:, : len(self.space.features)], rows[:, len(self.space.features)]
        after = Since(*jnp.roll(rows[:, -len(Since._fields) :], -1, axis=0).T)
        splines = self._splines(fit)
        policy = jax.nn.softmax(splines.q_values(features) / _temperature(fit, rates))
        splines = splines.on(
            lax.cond(fit.rounds == 0, lambda: knots_of(self.space, features), lambda: fit.knots)
        )
        known = (after.known > 0).at[-1].set(False)
        played = Transitions(splines.basis(features), action, after.reward, after.discount, known)
        matrix, vector = lstd(self.ties, played, policy, rates.lam)
        latest = Equations(matrix + _ROUNDING * abs(matrix.diagonal()).mean() * jnp.eye(len(matrix)), vector)
        equations = jax.tree.map(lambda old, new: rates.memory * old + new, fit.equations, latest)
        fitted = self.ties.spread(solve(self.ties, equations, rates.smoothing))
        weights = splines.weights + rates.alpha * (fitted - splines.weights)
        return Fit(splines.knots, weights, equations, fit.rounds + 1)

    def _as_splines(self, start: Values | None, random: np.random.Generator) -> Splines:
        """A start of another kind is copied by least squares, at states drawn evenly within the bounds."""
        space, terms = self.space, self.ties.terms
        if start is None:
            return Splines.zero(space, terms)
        if isinstance(start, Splines) and np.array_equal(start.terms, terms):
            return start
        if not space_is_bounded(space):
            raise InputError(f"lspi can start from a {start.kind} only where all features are bounded")
        low, high = np.array([(feature.low, feature.high) for feature in space.features]).T
        count = _STATES_PER_WEIGHT * len(terms) * self.ties.points
        states = random.uniform(low, high, (count, len(low))).astype(np.float32)
        blank = Splines.zero(space, terms).on(knots_of(space, states))
        basis = blank.basis(states).reshape(count, -1)
        weights = np.linalg.lstsq(basis, start.q_values(states), rcond=1e-4)[0]
        return replace(blank, weights=weights.T.reshape(blank.weights.shape).astype(np.float32))


def _temperature(fit: Fit, rates: Rates) -> Array:
    return rates.temperature / (1 + rates.cooling * fit.rounds)
