"""Run one batch of target trials: their starting policies first, and then their learning."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tlanna.core.domain import Domain
from tlanna.core.files import Autosave
from tlanna.core.guide import Guide
from tlanna.core.method import Transfer
from tlanna.engine.batch import NO_LIMIT, Batch, Run
from tlanna.engine.widths import speedup
from tlanna.experiment.checkpoints import Checkpoint
from tlanna.experiment.guides import guide_of, guide_params
from tlanna.experiment.prepared import Prepared
from tlanna.experiment.records import TrialRecord, total_steps
from tlanna.experiment.snapshots import load_snapshot, save_snapshot
from tlanna.experiment.work import Stream, TargetTrial
from tlanna.sweep.worker import report_progress

_WRITERS = 4  # threads, so that their waits for the disk overlap


@dataclass
class _Seat:
    trial: TargetTrial
    run: Run
    record: TrialRecord  # what is on disk, or an empty one


def run_trials(trials: Sequence[TargetTrial], lanes: int) -> dict[Path, str]:
    """Returns each one's cause of failure, by its record's path."""
    domain, seats = trials[0].setting.target.build(), [_seat(trial) for trial in trials]
    guided = [each.trial.setting.method for each in seats if each.run.guide_params is not None]
    guide = guide_of(guided[0]) if guided and guided[0] else None
    for seat in (each for each in seats if each.trial.setting.save_checkpoints):
        _save_start(seat, domain)
    _evaluate(domain, seats, guide, lanes)
    _learn(domain, seats, guide, lanes)
    return {each.trial.record: each.trial.cause_of_failure(each.record) for each in seats}


def _seat(trial: TargetTrial) -> _Seat:
    setting, learner = trial.setting, trial.setting.learner.build()
    if setting.method:
        guide_of(setting.method)  # its module may define kinds of values
    prepared = Prepared.load(trial.preparation.path) if trial.preparation else Prepared(Transfer())
    record = trial.stored() or TrialRecord.empty(
        trial.replicate, prepared.sample_steps, prepared.source_steps
    )
    params = guide_params(setting.method, prepared.transfer)
    # A record never shrinks, so a lost checkpoint is made again at the record's end.
    steps = max(setting.steps, record.played)
    return _Seat(
        trial, Run(trial.seed(Stream.TARGET), learner, prepared.transfer.table, params, steps=steps), record
    )


def _save_start(seat: _Seat, domain: Domain) -> None:
    run, task, kernel = seat.run, seat.trial.setting.target, seat.run.learner.kernel(domain.space)
    values = kernel.export(kernel.init(run.learner, run.start, np.random.default_rng(run.seed)))
    spent = total_steps(seat.record.sample_steps, seat.record.source_steps)
    Checkpoint(task.name, task.parameters, values, 0, spent).save(seat.trial.start)


def _evaluate(domain: Domain, seats: Sequence[_Seat], guide: Guide | None, lanes: int) -> None:
    """Every seat takes part, so that the program is the one that learning uses."""
    wanted = [each.trial.setting.zero_shot_episodes * math.isnan(each.record.zero_shot) for each in seats]
    if not any(wanted):
        return
    runs = [
        replace(each.run, learning=False, steps=NO_LIMIT, episodes=count)
        for each, count in zip(seats, wanted, strict=True)
    ]
    batch = Batch(domain, runs, guide, lanes)
    for arrived in batch.play():
        for lane in filter(wanted.__getitem__, arrived):
            seat = seats[lane]
            if failure := batch.failure(lane):
                seat.record, seat.run = replace(seat.record, failure=failure), replace(seat.run, steps=0)
                seat.record.save(seat.trial.record)
            else:
                returns = batch.episodes(lane).returns[: wanted[lane]]
                seat.record = replace(seat.record, zero_shot=float(returns.mean(dtype=float)))


def _learn(domain: Domain, seats: Sequence[_Seat], guide: Guide | None, lanes: int) -> None:
    runs = [replace(each.run, snapshot=load_snapshot(each.trial.snapshot, each.run.steps)) for each in seats]
    batch, autosave = Batch(domain, runs, guide, lanes), Autosave(speedup(lanes))
    del runs  # the snapshots are as large as the batch
    longest = max(each.run.steps for each in seats) or 1

    def save(chosen: Sequence[int], stopped: bool) -> None:
        with ThreadPoolExecutor(_WRITERS) as writers:
            list(writers.map(lambda lane: _save(seats[lane], batch, lane, stopped), chosen))

    for arrived in batch.play():
        save(arrived, stopped=True)
        with autosave.if_due() as due:
            if due:
                save(sorted(set(batch.playing) - set(arrived)), stopped=False)
        report_progress(batch.steps(batch.playing[0]) / longest)


def _save(seat: _Seat, batch: Batch, lane: int, stopped: bool) -> None:
    """The record goes last: once it says that the trial is finished, the other files are there too."""
    trial, setting = seat.trial, seat.trial.setting
    if seat.record.failure:
        return
    steps, returns, outcomes, _ = batch.episodes(lane)
    played, failure = batch.steps(lane), batch.failure(lane)
    save_snapshot(trial.snapshot, batch, lane, stopped)
    if setting.save_checkpoints and stopped and not failure:
        spent = total_steps(played, seat.record.sample_steps, seat.record.source_steps)
        task = setting.target
        Checkpoint(task.name, task.parameters, batch.values(lane), len(steps), spent).save(trial.checkpoint)
    if played >= seat.record.played:
        so_far = {"steps": steps, "returns": returns, "outcomes": outcomes, "played": played}
        seat.record = replace(seat.record, **so_far, failure=failure, notes=batch.notes(lane))  # type: ignore[arg-type]
        seat.record.save(trial.record)
