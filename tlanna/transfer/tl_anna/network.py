"""The transfer approximator's network: one hidden layer, and a sigmoid in both layers."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

Weights = Mapping[str, Any]

_ACTIVE_RANGE = 4.0  # a sigmoid is all but flat beyond ± this
_VECTOR = 16  # numbers that a core multiplies at once


def hidden_nodes(inputs: int, outputs: int) -> int:
    """Equation 19, rounded down."""
    return (inputs + outputs) // 2


def predict(weights: Weights, inputs: Array) -> Array:
    """The hidden layer's matrix is `basis @ hidden` where there is a basis."""
    if "basis" in weights:
        inputs = inputs @ weights["basis"]
    hidden = jax.nn.sigmoid(inputs @ weights["hidden"] + weights["hidden_bias"])
    bias = weights["output_bias"]
    return jax.nn.sigmoid((hidden @ weights["output"])[..., : len(bias)] + bias)


def multiplied_out(weights: Weights) -> Weights:
    """Without a basis, where that makes the network smaller."""
    own = {name: np.asarray(array) for name, array in weights.items()}
    basis, hidden = own.get("basis"), own["hidden"]
    if basis is not None and len(basis) * hidden.shape[1] <= basis.size + hidden.size:
        own["hidden"] = own.pop("basis") @ hidden
    return own


def padded(weights: Weights) -> Weights:
    """With idle nodes in both layers, up to whole vectors."""
    hidden, output = ((0, -nodes % _VECTOR) for nodes in weights["output"].shape)
    widths: dict[str, Any] = {"hidden": ((0, 0), hidden), "hidden_bias": hidden, "output": (hidden, output)}
    return {name: np.pad(array, widths.get(name, 0)) for name, array in weights.items()}


def squared_errors(weights: Weights, inputs: Array, outputs: Array) -> Array:
    return jnp.square(predict(weights, inputs) - outputs).mean(axis=-1)


def gaussian(random: np.random.Generator, inputs: int, nodes: int, means: np.ndarray) -> Weights:
    """Keeps most of the hidden nodes active, on inputs whose variances add up to 1."""
    return _constant(random.normal(0, _ACTIVE_RANGE / 2, (inputs, nodes)), random.normal(0, 1, nodes), means)


def nguyen_widrow(random: np.random.Generator, inputs: int, nodes: int, means: np.ndarray) -> Weights:
    """Spread the hidden nodes' active regions evenly over the inputs' range (Nguyen and Widrow, 1990)."""
    length = _ACTIVE_RANGE * 0.7 * nodes ** (1 / inputs)
    directions = random.uniform(-1, 1, (inputs, nodes))
    directions /= np.linalg.norm(directions, axis=0)
    bias = length * np.linspace(-1, 1, nodes) * np.sign(directions[0])
    return _constant(length * directions, bias, means)


def _constant(hidden: np.ndarray, bias: np.ndarray, means: np.ndarray) -> Weights:
    """A network whose outputs begin as the constants `means`.

    From elsewhere, momentum overshoots them for so many epochs that early stopping ends the training.
    """
    means = means.clip(0.01, 0.99)
    arrays = hidden, bias, np.zeros((len(bias), len(means))), np.log(means / (1 - means))
    names = ("hidden", "hidden_bias", "output", "output_bias")
    return {name: array.astype(np.float32) for name, array in zip(names, arrays, strict=True)}
