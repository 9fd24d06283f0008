"""The network's inputs: what the source's values make of a target state (section 4.1 of the paper)."""

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from tlanna.core.lanes import gathered, once
from tlanna.core.method import Context
from tlanna.core.spaces import Space
from tlanna.core.table import Table, to_bins
from tlanna.core.values import register_with_jax
from tlanna.errors import InputError
from tlanna.transfer.linear import view_of

Params = Mapping[str, Any]

_ROWS = 512  # in a block, so that the number of samples never causes a compilation


def source_knowledge(context: Context) -> tuple[Params, dict[str, float]]:
    """What `activate` needs, and what to report of the mapping. Without a mapping rule, both are nothing."""
    if (rule := context.rule) is None:
        return {}, {}
    source, target = context.source, context.target
    pairs = _checked(np.array(rule(source.space, target)), source.space, target)
    grouped = np.take(target.feature_groups, pairs[:, 0]) == np.take(source.space.feature_groups, pairs[:, 1])
    report = {"pairs_in_group": grouped.mean()}
    if isinstance(source.values, Table):
        return _shares(source.values, pairs), report
    return {"values": source.values, **_states(source.space, target, pairs)}, report


def _checked(pairs: np.ndarray, source: Space, target: Space) -> np.ndarray:
    counts = len(target.features), len(source.features)
    if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or ((pairs < 0) | (pairs >= counts)).any():
        raise InputError(
            "a mapping rule must return pairs of "
            f"(a target feature below {counts[0]}, a source feature below {counts[1]})"
        )
    return pairs.astype(np.int32)


def _shares(table: Table, pairs: np.ndarray) -> Params:
    """The table, flat and with the actions last, so that a pair reads one place in memory."""
    (k, i), (_, actions, bins) = pairs.T, table.q[0].shape
    low = np.zeros(len(i)) if table.low is None else table.low[i]
    return {
        "reads": k,
        "shares": np.float32(table.q[0].swapaxes(1, 2).ravel()),
        "first_bin": np.int32(i[:, None] * bins * actions + np.arange(actions)),
        "low": np.float32(low),
        "width": np.float32(table.bin_width[i]),
        "bins": np.int32(bins),
    }


def _states(source: Space, target: Space, pairs: np.ndarray) -> Params:
    """For each pair (k, i), the view of k's subject in which the source's feature i reads the target's k.

    `reads` counts through the target's features and then through `resting`, which fills the places for which
    the target has no feature.
    """
    views = {each.subject: view_of(source, target, each.subject).features for each in target.features}
    reads = np.array([views[target.features[k].subject] for k, _ in pairs], np.int32)
    unseen = np.flatnonzero(~np.isin(source.feature_groups, target.feature_groups))
    reads[:, unseen] = len(target.features) + unseen
    reads[np.arange(len(pairs)), pairs[:, 1]] = pairs[:, 0]
    resting = [np.clip(0, feature.low, feature.high) for feature in source.features]
    return {"reads": reads, "resting": np.array(resting, np.float32)}


def activate(params: Params, features: Array) -> Array:
    """The unscaled inputs: for each mapped pair (k, i) and each source action, the source's value where its
    feature i is the target's k, less the terms that do not depend on i. Of a table, that leaves q(v_k, i, a).
    """
    if "reads" not in params:
        return features
    if "shares" in params:
        return _read_shares(params, features)
    return params["values"].q_values(jnp.concatenate([features, params["resting"]])[params["reads"]]).ravel()


def _read_shares(params: Params, features: Array) -> Array:
    first, values = params["first_bin"], gathered(features, params["reads"])

    def places() -> Array:
        bins = once(to_bins(values, params["low"], params["width"], params["bins"]))
        return (first + bins[:, None] * first.shape[1]).ravel()

    # Always true. Without this wall XLA works out a place before each read, and the reads wait one by one.
    return gathered(params["shares"], lax.cond(params["bins"] > 0, places, first.ravel))


_activate_block = jax.jit(jax.vmap(activate, (None, 0)))


def activate_all(knowledge: Params, features: np.ndarray) -> np.ndarray:
    register_with_jax()
    knowledge = jax.device_put(knowledge)
    blocks = np.resize(features, (-(-len(features) // _ROWS), _ROWS, features.shape[1]))
    width = _activate_block.eval_shape(knowledge, blocks[0]).shape[1]
    inputs = np.empty((len(blocks), _ROWS, width), np.float32)
    for number, block in enumerate(blocks):
        inputs[number] = _activate_block(knowledge, block)
    return inputs.reshape(-1, width)[: len(features)]


def scaling(inputs: np.ndarray) -> dict[str, np.ndarray]:
    """What takes each input's range to [−1, 1], and a constant input to 0."""
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    return {
        "middle": (low + high) / 2,
        "gain": np.divide(2, high - low, np.zeros_like(low), where=high > low),
    }
