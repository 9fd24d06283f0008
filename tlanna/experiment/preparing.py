"""Run a method's `prepare` on its sources and samples, charge it for them, and check what it returns."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from tlanna.core import plugins
from tlanna.core.domain import Decisions, Domain
from tlanna.core.method import Context, Source, Transfer
from tlanna.core.spaces import Space
from tlanna.core.values import Values
from tlanna.engine.batch import NO_LIMIT
from tlanna.engine.rollout import Policy, Rollout, roll_out
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import load_checkpoint
from tlanna.experiment.guides import check_guide
from tlanna.experiment.prepared import Label, Prepared, label_if_whole
from tlanna.experiment.records import UNKNOWN, total_steps
from tlanna.experiment.work import Preparation, Stream
from tlanna.sweep.locks import lock


@dataclass
class _Playground:
    domain: Domain
    seed: tuple[int, ...]
    steps: int = 0
    calls: int = 0

    @property
    def space(self) -> Space:
        return self.domain.space

    def play(
        self,
        episodes: int | None = None,
        policy: Values | None = None,
        epsilon: float = 0,
        steps: int = NO_LIMIT,
    ) -> Decisions:
        episodes = NO_LIMIT if episodes is None else episodes
        if not 1 <= min(episodes, steps) < NO_LIMIT:
            raise InputError("a method's play needs a number of episodes or steps, of 1 or more")
        if policy is not None:
            Transfer(policy).check(self.space)
        self.calls += 1
        rollout = roll_out(
            self.domain, Policy((*self.seed, self.calls), policy, epsilon), int(episodes), int(steps)
        )
        self.steps += int(rollout.episodes.steps.sum())
        return rollout.decisions


def prepare(preparation: Preparation) -> Label:
    """Its source runs must be there."""
    path = preparation.path
    with lock(path.with_suffix(".lock")):
        if (label := label_if_whole(path)) is None:
            _prepared(preparation).save(path)
            path.with_suffix(".scratch.npz").unlink(missing_ok=True)
    return label or label_if_whole(path)  # type: ignore[return-value]


def warm_up(preparation: Preparation) -> None:
    roll_out(preparation.setting.target.build(), Policy(preparation.seed(Stream.SAMPLES)), episodes=1)


def _prepared(preparation: Preparation) -> Prepared:
    method, setting = preparation.method, preparation.setting
    domain, learner = setting.target.build(), setting.learner.build()
    tasks = {"target_task": domain} | (
        {"source_task": method.source_task.build()} if method.source_task else {}
    )
    grounds = {
        name: _Playground(task, (*preparation.seed(Stream.PLAY), number))
        for number, (name, task) in enumerate(tasks.items())
    }
    parts: dict[str, Any] = {**method.parts, **grounds}
    source_steps = sample_steps = 0
    if method.sources:
        parts["source"], source_steps = _sources(preparation)
    if isinstance(method.samples, Path):
        parts["samples"], sample_steps = domain.read_decisions(method.samples), UNKNOWN
    elif method.samples:
        episodes, decisions = _samples(domain, preparation.seed(Stream.SAMPLES), method.samples)
        parts["samples"], sample_steps = Decisions(*map(np.copy, decisions)), int(episodes.steps.sum())
    if method.rule:
        parts["mapping"] = plugins.load(method.rule.reference)
    parts |= {name: {"learner": learner, "learner_type": type(learner)}[name] for name in method.sees}

    module = plugins.load(method.code.reference)
    random = np.random.default_rng(preparation.seed(Stream.METHOD))
    context = Context(domain.space, random, parts, scratch=preparation.path.with_suffix(".scratch.npz"))
    transfer = module.prepare(context, **method.options)

    # A faulty method must fail here, alone, and not later in a batch with other jobs' trials.
    if not isinstance(transfer, Transfer):
        raise InputError(f"the method's prepare must return a Transfer, not {type(transfer).__name__}")
    transfer.check(domain.space)
    learner.kernel(domain.space).init(learner, transfer.table, random)  # it may refuse the start
    check_guide(method, transfer, domain.space)
    played = {name: ground.steps for name, ground in grounds.items()}
    return Prepared(
        transfer,
        total_steps(source_steps, played.get("source_task", 0)),
        total_steps(sample_steps, played["target_task"]),
    )


def _sources(preparation: Preparation) -> tuple[list[Source], int]:
    """And the steps that they took. A run's later checkpoint includes its earlier ones."""
    sources = []
    steps: dict[Path, int] = {}
    for source in preparation.method.sources:
        if source.learner:
            source.learner.build()  # its module may define the checkpoint's kind of values
        checkpoint = load_checkpoint(path := preparation.checkpoint(source))
        sources.append(Source(source.task.build().space, checkpoint.values.of_first_agent(), source.label))
        run = path.parent if source.learner else path
        steps[run] = max(steps.get(run, UNKNOWN), checkpoint.steps)
    return sources, total_steps(*steps.values())


@lru_cache(maxsize=2)  # a replicate's preparations come one after another
def _samples(domain: Domain, seed: tuple[int, ...], episodes: int) -> Rollout:
    return roll_out(domain, Policy(seed), episodes)
