"""A guide's part in a cycle. Guides are written for one trial; here they serve all lanes of a batch."""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from tlanna.core.device import on_cpu
from tlanna.core.guide import ABSTAIN, Advice, Guidance, Guide, Situation
from tlanna.core.lanes import take, where, where_wanted
from tlanna.core.noise import mix
from tlanna.core.selection import best_action
from tlanna.engine.faults import Fault


class Guides(NamedTuple):
    """Each lane's own, stacked along the first axis, so that their number compiles nothing."""

    params: Any
    present: Array  # bool (lanes,)


def begin(guide: Guide, params: Any, key: Array) -> Any:
    """Each lane's state, with the lanes last."""
    return jax.tree.map(
        lambda leaf: leaf.astype(leaf.dtype), jax.vmap(guide.init, out_axes=-1)(params, mix(~key))
    )


def guide_cycle(
    guide: Guide, guides: Guides, state: Any, situation: Situation, learning: Array
) -> tuple[Guidance, Array]:
    """What the guides do, and each lane's fault."""
    params, actions = guides.params, len(situation.choice.values)
    asking = guides.present & jax.vmap(guide.consults, (0, -1, -1))(params, state, situation)

    def consult() -> tuple[Array, Array]:
        scores = _scores(guide, params, state, situation, asking)
        return scores, best_action(mix(situation.key), scores)

    silence = jnp.zeros_like(situation.choice.values), jnp.zeros_like(situation.choice.action)
    advice = Advice(asking, *lax.cond(asking.any(), consult, lambda: silence))
    after, action, bonus = jax.vmap(guide.step, (0, -1, -1, -1), -1)(params, state, situation, advice)
    after = jax.tree.map(lambda new, old: new.astype(old.dtype), after, state)
    # Without learning, every episode is the first.
    after = where(~learning & situation.seen.ended, begin(guide, params, situation.key), after)
    action = jnp.where(guides.present & situation.decides, action, ABSTAIN).astype(jnp.int32)
    bonus = jnp.where(guides.present, bonus, 0).astype(jnp.float32)

    sound = (action >= ABSTAIN) & (action < actions) & jnp.isfinite(bonus)
    fault = jnp.where(sound, Fault.NONE, Fault.BAD_GUIDANCE)
    fault = jnp.where(asking & jnp.isnan(advice.scores).any(axis=0), Fault.BAD_ADVICE, fault)
    return Guidance(after, jnp.where(sound, action, ABSTAIN), bonus), fault


def all_done(guide: Guide, guides: Guides, state: Any, learning: Array) -> Array:
    return (~guides.present | learning & jax.vmap(guide.is_done, (0, -1))(guides.params, state)).all()


def _scores(guide: Guide, params: Any, state: Any, situation: Situation, asking: Array) -> Array:
    """(actions, lanes); they count only in the lanes that are `asking`."""
    features = situation.seen.features

    def advise(*own: Any) -> Array:
        return jnp.asarray(guide.advise(*own), jnp.float32)

    def advise_lane(lane: Array) -> Array:
        own_params = jax.tree.map(lambda leaf: take(leaf, lane), params)
        return advise(own_params, *jax.tree.map(lambda leaf: leaf[..., lane], (state, features)))

    if guide.costly and on_cpu():  # on a GPU, one wide product takes no longer than a narrow one
        return where_wanted(asking, advise_lane)
    return jax.vmap(advise, (0, -1, -1), -1)(params, state, features)
