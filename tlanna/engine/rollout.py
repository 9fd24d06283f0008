"""Play a fixed policy in the loop, and record its decisions.

Episode i is played in lane i % lanes, since taking the first episodes to end would favour short ones.
So a longer rollout begins with the episodes of a shorter one.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from tlanna.core.domain import NOBODY, Decisions, Domain, Episodes, Moment
from tlanna.core.values import Values
from tlanna.engine.batch import NO_LIMIT, Batch, Run
from tlanna.engine.loop import Log
from tlanna.engine.stacking import in_lane
from tlanna.engine.widths import CPU_LANES
from tlanna.errors import InputError
from tlanna.learners.fixed import Fixed

_ROUNDS_IN_A_PART = 32  # a round is one episode of each lane


@dataclass(frozen=True)
class Policy:
    seed: tuple[int, ...]
    values: Values | None = None  # None plays at random
    epsilon: float = 0.0


class Rollout(NamedTuple):
    episodes: Episodes
    decisions: Decisions


def roll_out(domain: Domain, policy: Policy, episodes: int = NO_LIMIT, steps: int = NO_LIMIT) -> Rollout:
    """Play `episodes`, or `steps`, at which the episode under way is cut off."""
    parts, played = [], 0
    for part in roll_out_in_parts(
        domain, policy, episodes, rounds=1 if steps < NO_LIMIT else _ROUNDS_IN_A_PART
    ):
        parts.append(part)
        if (played := played + int(part.episodes.steps.sum())) >= steps:
            break
    rollout = jax.tree.map(lambda *columns: np.concatenate(columns), *parts)
    return rollout if played <= steps else _cut_off(rollout, steps)


def roll_out_in_parts(
    domain: Domain, policy: Policy, episodes: int, rounds: int = _ROUNDS_IN_A_PART
) -> Iterator[Rollout]:
    """Consecutive parts, so that the decisions of a long rollout never lie in memory at once."""
    batch = _batch(domain, policy)
    pending: list[Log] = []
    for first in range(0, episodes, rounds * CPU_LANES):
        stop = min(first + rounds * CPU_LANES, episodes)
        while (np.asarray(batch.progress.episodes) * CPU_LANES + np.arange(CPU_LANES)).min() < stop:
            pending.append(_decided(batch.advance()))
            if failure := next(filter(None, map(batch.failure, range(CPU_LANES))), ""):
                raise InputError(failure)
        log = jax.tree.map(lambda *columns: np.concatenate(columns), *pending)
        order = np.argsort(log.episode, kind="stable")
        taken, left = (_rows(log, rows) for rows in np.split(order, [np.count_nonzero(log.episode < stop)]))
        pending = [left]
        ended = _interleaved(
            [batch.episodes(lane, first // CPU_LANES) for lane in range(CPU_LANES)], stop - first
        )
        yield Rollout(ended, _decisions(taken, ended, first))


def revisit(domain: Domain, policy: Policy, cycles: np.ndarray, wanted: Mapping[int, int]) -> list[Moment]:
    """The first `wanted[i]` cycles of each episode i of the rollout whose episodes took `cycles`.

    The same compiled loop plays them again from the same seeds, so they are the same to the last bit.
    """
    batch = _batch(domain, policy)
    starts = {episode: int(cycles[episode % CPU_LANES : episode : CPU_LANES].sum()) for episode in wanted}
    moments = []
    for clock in sorted({starts[episode] + cycle for episode in wanted for cycle in range(wanted[episode])}):
        while behind := clock - int(np.asarray(batch.progress.cycle)[0]):
            batch.advance(behind)
        games, log = jax.tree.map(np.array, batch.progress.game), batch.advance(1)
        assert log is not None
        for episode, start in starts.items():
            if start <= clock < start + wanted[episode]:
                lane = episode % CPU_LANES
                agent, action = int(log.agent[0, lane]), int(log.action[0, lane])
                moments.append(Moment(episode, clock - start, in_lane(games, lane), agent, action))
    return sorted(moments, key=lambda moment: (moment.episode, moment.cycle))


def _batch(domain: Domain, policy: Policy) -> Batch:
    runs = [Run((*policy.seed, lane), Fixed(policy.epsilon), policy.values) for lane in range(CPU_LANES)]
    return Batch(domain, runs, record=True)


def _rows(columns: Any, rows: Any) -> Any:
    return jax.tree.map(lambda column: column[rows], columns)


def _decided(log: Log | None) -> Log:
    """A row for each decision, with its episode's number in the rollout."""
    assert log is not None
    cycle, lane = np.nonzero(log.agent != NOBODY)
    rows = jax.tree.map(lambda column: column[cycle, ..., lane], log)
    return rows._replace(episode=rows.episode * CPU_LANES + lane)


def _interleaved(lanes: Sequence[Episodes], count: int) -> Episodes:
    places = np.concatenate([lane + CPU_LANES * np.arange(len(own.steps)) for lane, own in enumerate(lanes)])
    return _rows(jax.tree.map(lambda *own: np.concatenate(own), *lanes), np.argsort(places)[:count])


def _decisions(log: Log, episodes: Episodes, first: int) -> Decisions:
    last, own = np.diff(log.episode, append=-1) != 0, _rows(episodes, log.episode - first)
    reward = np.where(last, own.returns, np.roll(log.episode_return, -1)) - log.episode_return
    steps = np.where(last, own.steps, np.roll(log.episode_steps, -1)) - log.episode_steps
    where = log.episode, log.episode_steps, log.agent
    return Decisions(*where, log.action, last, log.features, reward, steps, last & own.truncated)


def _cut_off(rollout: Rollout, steps: int) -> Rollout:
    """Keep the decisions whose consequences are known after `steps`."""
    episodes, decisions = rollout
    starts = episodes.steps.cumsum() - episodes.steps
    kept = _rows(decisions, starts[decisions.episode] + decisions.cycle + decisions.steps <= steps)
    kept.truncated[-1:] |= ~kept.last[-1:]
    kept.last[-1:] = True
    begun = _rows(episodes, starts < steps)
    begun.truncated[-1] |= begun.steps.sum() > steps
    begun.steps[-1] -= begun.steps.sum() - steps
    return Rollout(begun, kept)
