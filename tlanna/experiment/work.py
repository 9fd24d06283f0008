"""The pieces of work behind a job, and where each keeps its results. Imports no JAX."""

from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from tlanna.core.files import arrays_if_whole
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import checkpoint_path
from tlanna.experiment.components import Component
from tlanna.experiment.records import ITS_OWN, TrialRecord, record_path
from tlanna.experiment.setting import MethodSetting, Setting, SourceSetting
from tlanna.sweep.job import Job


class Stream(IntEnum):
    """Kinds of work draw from unrelated random streams of one seed."""

    TARGET = 1
    SOURCE = 2
    SAMPLES = 3
    METHOD = 4
    PLAY = 6
    TUNING = 7  # holds all the others again, for a search's candidates


def _seed(setting: Setting, stream: Stream, number: int) -> tuple[int, ...]:
    return setting.seed, *[int(Stream.TUNING)] * setting.tuning, int(stream), number


@dataclass(frozen=True)
class SourceRun:
    directory: Path
    task: Component
    learner: Component
    seed: tuple[int, ...]

    @cached_property
    def folder(self) -> Path:
        depends_on = {"task": self.task.identity, "learner": self.learner.identity, "seed": self.seed}
        return self.directory / "stages" / f"source-{Job(depends_on).id}"

    def checkpoint(self, episodes: int) -> Path:
        return self.folder / f"{episodes}.npz"

    @property
    def snapshot(self) -> Path:
        return self.folder / "snapshots" / "latest.npz"


@dataclass(frozen=True)
class Preparation:
    """One run of a method's `prepare`. Jobs that differ only in how they use the result share it."""

    directory: Path
    setting: Setting
    method: MethodSetting
    replicate: int

    @cached_property
    def path(self) -> Path:
        return self.directory / "stages" / f"transfer-{self.method.identity}-{self.replicate}.npz"

    def seed(self, stream: Stream) -> tuple[int, ...]:
        return _seed(self.setting, stream, self.replicate)

    def source_run(self, source: SourceSetting) -> SourceRun | None:
        if source.learner is None:
            return None
        return SourceRun(self.directory, source.task, source.learner, self.seed(Stream.SOURCE))

    def checkpoint(self, source: SourceSetting) -> Path:
        run = self.source_run(source)
        return run.checkpoint(source.episodes) if run else source.files[self.replicate % len(source.files)]


@dataclass(frozen=True)
class TargetTrial:
    directory: Path
    job_directory: Path
    setting: Setting
    number: int

    def seed(self, stream: Stream) -> tuple[int, ...]:
        return _seed(self.setting, stream, self.number)

    @cached_property
    def preparation(self) -> Preparation | None:
        setting = self.setting
        replicate = self.number % setting.replicates if setting.replicates else self.number
        return Preparation(self.directory, setting, setting.method, replicate) if setting.method else None

    @property
    def replicate(self) -> int:
        return self.number % self.setting.shared_sources if self.setting.shared_sources else ITS_OWN

    @cached_property
    def record(self) -> Path:
        return record_path(self.job_directory, self.number)

    @property
    def snapshot(self) -> Path:
        return self.job_directory / "snapshots" / f"{self.number}.npz"

    @property
    def checkpoint(self) -> Path:
        return checkpoint_path(self.job_directory, self.number)

    @property
    def start(self) -> Path:
        """The checkpoint of its learner before any step."""
        return self.job_directory / "starts" / f"{self.number}.npz"

    def stored(self) -> TrialRecord | None:
        """None if it is lost or damaged, and so to be played again."""
        try:
            return TrialRecord.load(self.record)
        except (FileNotFoundError, InputError):
            return None

    def cause_of_failure(self, record: TrialRecord | None) -> str:
        """Empty unless it failed within its job's budget."""
        return record.failure if record and not record.has_played(self.setting.steps) else ""

    def is_over(self, record: TrialRecord | None) -> bool:
        """Whether it has failed, or left all that its job asks for."""
        if record is None or not record.has_played(self.setting.steps):
            return bool(record and record.failure)
        asked = (self.start, self.checkpoint) if self.setting.save_checkpoints and not record.failure else ()
        return all(map(arrays_if_whole, asked))


def trials_of(directory: Path, job: Job, setting: Setting) -> list[TargetTrial]:
    return [TargetTrial(directory, job.directory(directory), setting, n) for n in range(setting.trials)]
