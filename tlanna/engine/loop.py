"""The loop: choose, learn and play, cycle by cycle, in every lane of a batch.

Target trials, source runs, samples, zero-shot evaluation and fixed play all run here. It knows no domain,
learner or method by name.
"""

from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax import Array, lax

from tlanna.core.domain import NOBODY, Observation, Task
from tlanna.core.guide import ABSTAIN, Guide, Situation
from tlanna.core.lanes import change_rows, folded, put, take
from tlanna.core.learner import Choice, Kernel
from tlanna.core.linking import one_kernel
from tlanna.core.noise import cycle_key, mix
from tlanna.core.selection import value_of
from tlanna.engine import guiding
from tlanna.engine.faults import LARGEST_VALUE, Fault

MOST_ENDS = 512  # of one lane
MOST_LOGGED = 512  # cycles in one call that records


class Program(NamedTuple):
    """What is compiled in. Everything else is data."""

    task: Task
    kernel: Kernel
    guide: Guide | None = None
    record: bool = False


class Lanes(NamedTuple):
    """Each lane's orders."""

    seeds: Any  # uint32 (2, lanes), for the learner's and the guide's draws
    live: Any  # a lane without a trial plays on, but nobody decides in it
    learning: Any  # otherwise it neither learns nor explores
    stop_steps: Any
    stop_episodes: Any
    action: Any  # a guide's, in place of the learner's; or ABSTAIN
    bonus: Any  # a guide's


class Progress(NamedTuple):
    """All that a trial needs to carry on, apart from its learner and guide. Lanes are the last axis."""

    game: Any
    seen: Observation
    choice: Choice  # the learner's, on `seen`
    cycle: Array
    steps: Array
    episodes: Array  # those that the learner has finished learning from
    episode_steps: Array  # up to and with `seen`
    episode_return: Array
    fault: Array


class Log(NamedTuple):
    """A row for each cycle, (cycles, ..., lanes), before its action is played."""

    episode: Any
    episode_steps: Any
    episode_return: Any
    agent: Any
    action: Any
    features: Any


class Ends(NamedTuple):
    """Finished episodes, which stay on the device until a lane has no room for more."""

    count: Any  # int32 (lanes,)
    rows: Any  # int32 (lanes, MOST_ENDS, 4): their steps, return (as bits), outcome, and whether cut off


class Chunk(NamedTuple):
    """What one call has played."""

    cycles: Array
    ends: Ends
    log: Log | None


class State(NamedTuple):
    learner: Any
    progress: Progress
    guide: Any


def begin(
    program: Program, learner: Any, game: Any, seen: Observation, lanes: Lanes, guides: guiding.Guides | None
) -> tuple[Progress, Any]:
    """From the task's reset. Also returns the guides' states."""
    zero = jnp.zeros_like(seen.agent)
    choice = _choose(program, learner, seen, zero, lanes)
    progress = Progress(game, seen, choice, zero, zero, zero, zero, jnp.zeros_like(seen.reward), zero)
    if program.guide and guides:
        return progress, guiding.begin(program.guide, guides.params, lanes.seeds[0])
    return progress, ()


def advance(
    program: Program, state: State, ends: Ends, lanes: Lanes, guides: guiding.Guides | None, cycles: Array
) -> tuple[State, Chunk]:
    """Play `cycles` cycles, or until some lane has reached its stop.

    A guide acts between calls of the same `_play` that runs without one. So it cannot change how the
    task's and the learner's arithmetic is compiled, and with that the episodes of the lanes beside it.
    """
    chunk = Chunk(jnp.int32(0), ends, _empty_log(state.progress) if program.record else None)
    if program.guide:
        return _play_guided(program, state, chunk, lanes, guides, cycles)
    learner, progress, chunk = _play(program, *state[:2], chunk, lanes, cycles)
    return State(learner, progress, state.guide), chunk


@one_kernel
def _play_guided(
    program: Program, state: State, chunk: Chunk, lanes: Lanes, guides: guiding.Guides, cycles: Array
) -> tuple[State, Chunk]:
    guide, unguided = program.guide, program._replace(guide=None)
    assert guide

    def play_cycle(carry: tuple[State, Chunk]) -> tuple[State, Chunk]:
        (learner, progress, own), chunk = carry
        key = mix(cycle_key(lanes.seeds, progress.cycle))
        situation = Situation(_muted(progress.seen, lanes.live), progress.choice, key)
        until = jnp.where(guiding.all_done(guide, guides, own, lanes.learning), cycles, chunk.cycles + 1)
        (own, action, bonus), fault = guiding.guide_cycle(guide, guides, own, situation, lanes.learning)
        orders = lanes._replace(action=action, bonus=bonus)
        learner, progress, chunk = _play(unguided, learner, progress, chunk, orders, until)
        return State(learner, _blamed(progress, fault), own), chunk

    def goes_on(carry: tuple[State, Chunk]) -> Array:
        return _goes_on(carry[0].progress, carry[1], lanes, cycles)

    return lax.while_loop(goes_on, play_cycle, (state, chunk))


def arrived(progress: Progress, lanes: Lanes) -> Any:
    """Which live lanes have reached their stop, or failed."""
    stopped = (progress.steps >= lanes.stop_steps) | (progress.episodes >= lanes.stop_episodes)
    return lanes.live & (stopped | (progress.fault != Fault.NONE))


def _goes_on(progress: Progress, chunk: Chunk, lanes: Lanes, cycles: Array) -> Array:
    return (chunk.cycles < cycles) & ~(arrived(progress, lanes) | (chunk.ends.count == MOST_ENDS)).any()


@one_kernel
def _play(
    program: Program, learner: Any, progress: Progress, chunk: Chunk, lanes: Lanes, cycles: Array
) -> tuple[Any, Progress, Chunk]:
    def play(carry: tuple[Any, Progress, Chunk]) -> tuple[Any, Progress, Chunk]:
        learner, before, chunk = carry
        learner, after, action = _cycle(program, learner, before, lanes)
        return learner, after, _noted(chunk, before, action, after, lanes.live)

    return lax.while_loop(lambda carry: _goes_on(*carry[1:], lanes, cycles), play, (learner, progress, chunk))


def _cycle(program: Program, learner: Any, progress: Progress, lanes: Lanes) -> tuple[Any, Progress, Array]:
    seen, choice, ended = progress.seen, progress.choice, progress.seen.ended
    decides = lanes.live & (seen.agent != NOBODY)
    fault = jnp.where(decides & ~(jnp.abs(value_of(choice)) < LARGEST_VALUE), Fault.DIVERGED, Fault.NONE)
    fault = jnp.where(jnp.isnan(folded(jnp.add, seen.features) + seen.reward), Fault.BAD_OBSERVATION, fault)

    choice = choice._replace(action=jnp.where(lanes.action == ABSTAIN, choice.action, lanes.action))
    taught = _muted(seen._replace(reward=seen.reward + lanes.bonus), lanes.live & lanes.learning)
    learner = program.kernel.update(learner, taught, choice, cycle_key(lanes.seeds, progress.cycle))
    game, seen = program.task.step(progress.game, choice.action)
    after = Progress(
        game=game,
        seen=seen,
        choice=_choose(program, learner, seen, progress.cycle + 1, lanes),
        cycle=progress.cycle + 1,
        steps=progress.steps + seen.steps,
        episodes=progress.episodes + ended,
        episode_steps=jnp.where(ended, 0, progress.episode_steps) + seen.steps,
        episode_return=jnp.where(ended, 0, progress.episode_return) + seen.reward,
        fault=progress.fault,
    )
    return learner, _blamed(after, fault), choice.action


def _choose(program: Program, learner: Any, seen: Observation, cycle: Array, lanes: Lanes) -> Choice:
    return program.kernel.act(
        learner, _muted(seen, lanes.live), cycle_key(lanes.seeds, cycle), lanes.learning
    )


def _blamed(progress: Progress, fault: Array) -> Progress:
    return progress._replace(fault=jnp.where(progress.fault == Fault.NONE, fault, progress.fault))


def _muted(seen: Observation, heard: Array) -> Observation:
    """With no decision and no end in the other lanes."""
    agent = jnp.where(heard, seen.agent, NOBODY)
    return seen._replace(agent=agent, terminated=heard & seen.terminated, truncated=heard & seen.truncated)


def _empty_log(progress: Progress) -> Log:
    blank = _entry(progress, progress.seen.agent)
    return jax.tree.map(lambda row: jnp.zeros((MOST_LOGGED, *row.shape), row.dtype), blank)


def _noted(chunk: Chunk, before: Progress, action: Array, after: Progress, live: Array) -> Chunk:
    seen, bits = after.seen, after.episode_return.view(jnp.int32)
    cut_off = (seen.truncated & ~seen.terminated).astype(jnp.int32)
    end = jnp.stack([after.episode_steps, bits, seen.outcome, cut_off], axis=1)
    ended = live & seen.ended
    rows = change_rows(chunk.ends.rows, chunk.ends.count, ended, lambda lane, _: take(end, lane))
    log = chunk.log and jax.tree.map(
        lambda rows, row: put(rows, row, chunk.cycles), chunk.log, _entry(before, action)
    )
    return Chunk(chunk.cycles + 1, Ends(chunk.ends.count + ended, rows), log)


def _entry(progress: Progress, action: Array) -> Log:
    so_far = progress.episodes, progress.episode_steps, progress.episode_return
    return Log(*so_far, progress.seen.agent, action, progress.seen.features)
