"""Choosing actions from their values, in all lanes at once."""

import jax.numpy as jnp
from jax import Array

from tlanna.core.lanes import folded, once
from tlanna.core.learner import Choice
from tlanna.core.noise import uniform

_EXPLORE, _TIES = 0, 2  # draws of a cycle


def epsilon_greedy(key: Array, values: Array, epsilon: Array) -> Choice:
    """`values` is (actions, lanes)."""
    explores = uniform(key, _EXPLORE) < epsilon
    return Choice(best_action(key, jnp.where(explores, 0, values)), values, explores)


def best_action(key: Array, values: Array) -> Array:
    """A random one of the best."""
    actions, values, key = jnp.arange(len(values))[:, None], once(values), once(key)
    lots = once(jnp.where(values >= folded(jnp.maximum, values), uniform(key, _TIES + actions), -1))
    return folded(jnp.maximum, jnp.where(lots == folded(jnp.maximum, lots), actions, 0))


def value_of(choice: Choice) -> Array:
    """The chosen action's value, (lanes,)."""
    chosen = jnp.arange(len(choice.values))[:, None] == choice.action
    return folded(jnp.add, jnp.where(chosen, choice.values, 0))
