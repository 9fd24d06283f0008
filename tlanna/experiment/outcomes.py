"""What a job has left on disk, taken as a whole. Imports no JAX."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from tlanna.core.files import read_json, write_json
from tlanna.errors import InputError
from tlanna.experiment.packing import grouped
from tlanna.experiment.prepared import Label
from tlanna.experiment.records import TRAINING_FILE
from tlanna.experiment.setting import Setting
from tlanna.experiment.work import Preparation, TargetTrial, trials_of
from tlanna.sweep.job import Job


def is_whole(directory: Path, job: Job, setting: Setting) -> bool:
    trials = trials_of(directory, job, setting)
    for trial in trials:
        record = trial.stored()
        if not (record and record.has_played(setting.steps) and trial.is_over(record)):
            return False
    return not unreported(trials)


def unreported(trials: Sequence[TargetTrial]) -> list[Preparation]:
    """The job's preparations whose reports its training file lacks."""
    distinct = trials[len(_reports(trials)) : trials[0].setting.replicates]
    return [trial.preparation for trial in distinct if trial.preparation]


def write_reports(trials: Sequence[TargetTrial], labels: Mapping[Path, Label]) -> None:
    if further := [labels[each.path].report for each in unreported(trials)]:
        write_json(trials[0].job_directory / TRAINING_FILE, _reports(trials) + further)


def causes_of_failure(trials: Sequence[TargetTrial], causes: Mapping[Path, str]) -> str:
    """Empty if no trial has a cause, by its record's path."""
    by_cause = grouped(trials, lambda trial: causes.get(trial.record))
    return "; ".join(
        f"{cause} in trial {', '.join(str(trial.number) for trial in own[:10])}"
        for cause, own in by_cause.items()
        if cause
    )


def _reports(trials: Sequence[TargetTrial]) -> list[dict[str, Any]]:
    with suppress(FileNotFoundError, InputError):
        return read_json(trials[0].job_directory / TRAINING_FILE)
    return []
