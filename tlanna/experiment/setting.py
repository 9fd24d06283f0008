"""A job as workers get it: validated, and with only what applies to its method. Imports no JAX."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tlanna.experiment.components import Component
from tlanna.sweep.inputs import Code


@dataclass(frozen=True)
class SourceSetting:
    task: Component
    label: str = "source"
    episodes: int = 0
    learner: Component | None = None  # of its runs, if it is learned here
    files: Sequence[Path] = ()  # otherwise its checkpoints, which the replicates take in turn
    origin: Any = None  # JSON that stands for the content of `files`

    @property
    def identity(self) -> list[Any]:
        return [
            self.task.identity,
            self.label,
            self.episodes,
            self.learner and self.learner.identity,
            self.origin,
        ]


@dataclass(frozen=True)
class MethodSetting:
    code: Code
    options: Mapping[str, Any]
    identity: str  # of all that its preparations depend on, apart from the replicate
    sources: Sequence[SourceSetting] = ()
    source_task: Component | None = None
    samples: int | Path | None = None  # episodes of random play, or a recording
    rule: Code | None = None
    parts: Mapping[str, Any] = field(default_factory=dict)  # further parts of its context, as plain values
    sees: Sequence[str] = ()  # of the learner: its settings, or only its type
    phi_d: float | None = None


@dataclass(frozen=True)
class Setting:
    target: Component
    domain_version: int
    learner: Component
    method: MethodSetting | None  # None transfers nothing
    batch_key: str  # equal where trials can share a batch
    state_bytes: int  # of one trial's learner
    suits_gpu: bool
    trials: int
    steps: int  # of each trial
    seed: int
    replicates: int | None  # how many preparations the trials take in turn; None gives each its own
    shared_sources: int | None  # how many sources they take in turn; None if each has its own
    zero_shot_episodes: int
    save_checkpoints: bool
    workers: int | None
    device: str
    tuning: bool = False  # its random streams are the tuning seeds'
