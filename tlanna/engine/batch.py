"""A batch as the host sees it: seat runs in its lanes, play each to its own stop, and take snapshots."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numpy as np

from tlanna.core.device import WIDE_VECTORS
from tlanna.core.domain import LONGEST_EPISODE, Domain, Episodes, Observation, Task
from tlanna.core.guide import ABSTAIN, Guide
from tlanna.core.learner import Kernel, Learner
from tlanna.core.spaces import Space
from tlanna.core.values import Values, register_with_jax
from tlanna.engine import loop
from tlanna.engine.faults import CAUSES, Fault
from tlanna.engine.guiding import Guides
from tlanna.engine.rehearsal import rehearse_kernel, rehearse_task
from tlanna.engine.stacking import in_lane, stacked
from tlanna.engine.widths import CPU_LANES
from tlanna.errors import InputError

NO_LIMIT = np.iinfo(np.int32).max
CHUNK = 2**15  # the most cycles in one call
SNAPSHOT_VERSION = 3  # a snapshot of another version is of no use, and its run starts again

_advance = jax.jit(loop.advance, static_argnums=0, donate_argnums=(1, 2), compiler_options=WIDE_VECTORS)


@dataclass(frozen=True)
class Run:
    """What decides a lane's episodes. Which lane it is, and the runs beside it, do not."""

    seed: tuple[int, ...]
    learner: Learner
    start: Values | None = None
    guide_params: Any = None  # None plays without the batch's guide
    learning: bool = True  # otherwise it plays other games than the same run with learning would
    steps: int = NO_LIMIT  # it stops at these,
    episodes: int = NO_LIMIT  # or once it has learned from these
    snapshot: Mapping[str, np.ndarray] | None = None  # carry on from here


class Batch:
    """Runs of one task and kernel, side by side. The width is fixed, since rounding may depend on it."""

    def __init__(
        self,
        domain: Domain,
        runs: Sequence[Run],
        guide: Guide | None = None,
        lanes: int = CPU_LANES,
        record: bool = False,
    ) -> None:
        register_with_jax()
        [kernel] = {run.learner.kernel(domain.space) for run in runs}
        self._program = loop.Program(domain.task(), kernel, guide, record)
        self._kernel, self._guide_params = kernel, [run.guide_params for run in runs]
        padded = [*runs, *[runs[0]] * (lanes - len(runs))]
        words = np.array([np.random.SeedSequence(run.seed).generate_state(8) for run in padded]).T
        learning = np.array([run.learning for run in padded])
        seeds = np.where(learning, words[:4], words[4:])
        self._lanes = loop.Lanes(
            seeds[2:],
            live=np.arange(lanes) < len(runs),
            learning=learning,
            stop_steps=np.array([run.steps for run in padded], np.int32),
            stop_episodes=np.array([run.episodes for run in padded], np.int32),
            action=np.full(lanes, ABSTAIN, np.int32),
            bonus=np.zeros(lanes, np.float32),
        )
        self._guides = _guides(padded) if guide else None
        learner = stacked(partial(_learner, kernel), padded, kernel.lane_axes)
        games = _reset(domain.space, self._program.task, seeds[:2])
        begun = _begin(domain.space, self._program, learner, games, self._lanes, self._guides)
        self._state = loop.State(learner, *_restored(loop.State((), *begun), runs)[1:])
        rows = np.zeros((lanes, loop.MOST_ENDS, 4), np.int32)
        self._ends = jax.device_put(loop.Ends(np.zeros(lanes, np.int32), rows))
        self._drained = [[run.snapshot["ends"]] if run.snapshot else [] for run in runs]

    @property
    def progress(self) -> loop.Progress:
        """Of all lanes, which are the last axis. The first hold the runs."""
        return self._state.progress

    @property
    def lanes(self) -> int:
        return len(self._lanes.live)

    @property
    def playing(self) -> list[int]:
        return np.flatnonzero(self._lanes.live).tolist()

    def play(self) -> Iterator[list[int]]:
        """Until all runs have stopped, yield now and then those that have just reached their stop or failed.

        Read what you need of them at once. Their lanes are then given up, unless `go_on` moves the stop.
        """
        while self._lanes.live.any():
            yield np.flatnonzero(self._arrived()).tolist()
            self._lanes.live[self._arrived()] = False
            if self._lanes.live.any():
                self.advance()

    def go_on(self, lane: int, episodes: int) -> None:
        self._lanes.stop_episodes[lane] = episodes

    def advance(self, cycles: int = CHUNK) -> loop.Log | None:
        """Play up to `cycles` cycles, and return their log if the batch records."""
        cycles = min(cycles, loop.MOST_LOGGED if self._program.record else CHUNK)
        self._state, (played, self._ends, log) = _advance(
            self._program, self._state, self._ends, self._lanes, self._guides, np.int32(cycles)
        )
        if np.asarray(self._ends.count).max() == loop.MOST_ENDS:
            self._drain()
        waiting = self._lanes.live & (self._lanes.stop_steps == NO_LIMIT)
        if (np.asarray(self.progress.episode_steps)[waiting] > LONGEST_EPISODE).any():
            raise InputError(f"an episode has not ended after {LONGEST_EPISODE:,} steps")
        return jax.tree.map(lambda rows: np.asarray(rows)[: int(played)], log)

    def episodes(self, lane: int, first: int = 0) -> Episodes:
        """Those that the run has finished."""
        steps, returns, outcomes, truncated = self._all_ends(lane)[first:].T.copy()
        return Episodes(steps, returns.view(np.float32), outcomes.astype(np.int8), truncated > 0)

    def steps(self, lane: int) -> int:
        return int(np.asarray(self.progress.steps)[lane])

    def failure(self, lane: int) -> str:
        return CAUSES[Fault(np.asarray(self.progress.fault)[lane])]

    def values(self, lane: int) -> Values:
        return self._kernel.export(in_lane(self._state.learner, lane, self._kernel.lane_axes))

    def notes(self, lane: int) -> dict[str, Any]:
        guide, params = self._program.guide, self._guide_params[lane]
        return guide.report(params, in_lane(self._state.guide, lane)) if guide and params is not None else {}

    def snapshot(self, lane: int) -> dict[str, np.ndarray]:
        """Arrays from which `Run(snapshot=...)` carries on exactly, in any lane of any batch."""
        last: Any = -1
        own = in_lane(self._state, lane, loop.State(self._kernel.lane_axes, last, last))
        arrays = _named(own._replace(guide=()) if self._guide_params[lane] is None else own)
        counts = {"version": SNAPSHOT_VERSION, "steps": own.progress.steps, "episodes": own.progress.episodes}
        return {**counts, "ends": self._all_ends(lane), **arrays}

    def _all_ends(self, lane: int) -> np.ndarray:
        count, rows = in_lane(self._ends, lane, 0)
        return np.concatenate([*self._drained[lane], rows[:count]])

    def _drain(self) -> None:
        counts, rows = jax.device_get(self._ends)
        for drained, own, count in zip(self._drained, rows, counts.tolist(), strict=False):
            drained.append(own[:count].copy())
        self._ends = self._ends._replace(count=jax.device_put(np.zeros_like(counts)))

    def _arrived(self) -> np.ndarray:
        counts: Any = {
            name: np.asarray(getattr(self.progress, name)) for name in ("steps", "episodes", "fault")
        }
        return loop.arrived(self.progress._replace(**counts), self._lanes)


@partial(jax.jit, static_argnums=(0, 1))
def _reset(space: Space, task: Task, seeds: Any) -> tuple[Any, Observation]:
    """Compiled by itself, since many programs share a task."""
    rehearse_task(space, task, seeds.shape[1])  # only while it is traced
    return task.reset(seeds)


@partial(jax.jit, static_argnums=(0, 1))
def _begin(
    space: Space, program: loop.Program, learner: Any, games: Any, lanes: loop.Lanes, guides: Any
) -> Any:
    rehearse_kernel(space, program.kernel, learner, len(lanes.live))
    game, seen = games
    return loop.begin(program, learner, game, seen, lanes, guides)


def _learner(kernel: Kernel, run: Run) -> Any:
    fresh = kernel.init(run.learner, run.start, np.random.default_rng(run.seed))
    if not run.snapshot:
        return fresh
    names = _named(loop.State(fresh, None, None))  # type: ignore[arg-type]
    return jax.tree.unflatten(jax.tree.structure(fresh), [run.snapshot[name] for name in names])


def _guides(runs: Sequence[Run]) -> Guides:
    """A lane without a guide holds another's parameters, and never uses them."""
    stand_in = next(run.guide_params for run in runs if run.guide_params is not None)
    params = stacked(lambda run: stand_in if run.guide_params is None else run.guide_params, runs, 0)
    present = np.array([run.guide_params is not None for run in runs])
    return Guides(params, jax.device_put(present))


def _named(tree: Any) -> dict[str, Any]:
    return {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(tree)}


def _restored(fresh: loop.State, runs: Sequence[Run]) -> loop.State:
    """Arrays with the lanes last. A run without a guide may sit in a batch that has one, but saves none."""
    if not any(run.snapshot for run in runs):
        return fresh
    state = jax.tree.map(np.array, fresh)
    for name, leaf in _named(state).items():
        for lane, run in enumerate(runs):
            if run.snapshot and (run.guide_params is not None or not name.startswith(".guide")):
                leaf[..., lane] = run.snapshot[name]
    return jax.device_put(state)
