"""Carry out jobs on the worker pool. Source runs, preparations and trials each start once their inputs exist.

This process imports no JAX. A failure fails the jobs that depend on it, and no others.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from tlanna.core.files import arrays_if_whole
from tlanna.engine.widths import CPU_LANES, gpu_lanes
from tlanna.experiment.devices import cpu_pool, gpu_memory, gpu_pool
from tlanna.experiment.outcomes import causes_of_failure, unreported, write_reports
from tlanna.experiment.packing import Ready, grouped, in_batches, may_start_early, pack
from tlanna.experiment.prepared import Label, label_if_whole
from tlanna.experiment.setting import Setting
from tlanna.experiment.waiting import Waiting
from tlanna.experiment.work import Preparation, SourceRun, TargetTrial, trials_of
from tlanna.sweep.job import Job, canonical
from tlanna.sweep.manifest import read_manifest
from tlanna.sweep.pool import Call, Outcome, Pool
from tlanna.sweep.status import Failure, mark_done, mark_failed

# Rough costs in steps of a batch, for the progress bar.
_SOURCE_EPISODE, _PREPARATION = 100, 40_000


def execute(directory: Path, jobs: Sequence[tuple[Job, Setting]]) -> None:
    manifest = read_manifest(directory)
    on_gpu = manifest.versions.get("device") == "gpu"
    title = (
        f"Learning ({sum(setting.trials for _, setting in jobs)} trials) on the {'GPU' if on_gpu else 'CPU'}"
    )
    with cpu_pool(jobs[0][1].workers) as cpus:
        execution = _Execution(directory, cpus)
        execution.add(jobs, on_the_way={job.key.get("source.episodes", 0) for job in manifest.jobs})
        execution.run(cpus, "Preparing" if on_gpu else title, None if on_gpu else lambda _: CPU_LANES)
    if on_gpu:
        with gpu_pool() as gpu:
            execution.run(gpu, title, _gpu_width)


def _gpu_width(ready: Sequence[Ready]) -> int:
    return gpu_lanes(len(ready), max(each.bytes for each in ready), gpu_memory())


class _Execution:
    def __init__(self, directory: Path, pool: Pool) -> None:
        self.directory, self.pool, self.waiting = directory, pool, Waiting()
        self.work = 0.0  # of all calls to come
        self.labels: dict[Path, Label] = {}  # of the preparations that exist
        self.ready: dict[str, list[Ready]] = defaultdict(list)  # trials that could start, by batch key
        self.unstarted: Counter[str] = Counter()  # those, and the ones that wait
        self.failed: set[Path] = set()  # jobs
        self.causes: dict[Path, str] = {}  # of the trials' failures, by record
        self.calls = self.stages = 0  # under way: all, and those that trials wait for

    def add(self, jobs: Sequence[tuple[Job, Setting]], on_the_way: set[int]) -> None:
        """Under other launchers each job comes alone, so source runs also save the others' `on_the_way`."""
        trials = {job: trials_of(self.directory, job, setting) for job, setting in jobs}
        to_play = []
        for trial in (each for own in trials.values() for each in own):
            if trial.is_over(record := trial.stored()):
                self.causes[trial.record] = trial.cause_of_failure(record)
            else:
                to_play.append(trial)
        needed = [each.preparation for each in to_play if each.preparation]
        needed += [each for own in trials.values() for each in unreported(own)]
        self._add_preparations({each.path: each for each in needed}.values(), on_the_way)
        for trial in to_play:
            self.waiting.expect(trial.record)
            self.unstarted[trial.setting.batch_key] += 1
            self.work += trial.setting.steps / CPU_LANES
            inputs = [trial.preparation.path] if trial.preparation else []
            self.waiting.when(
                inputs, partial(self._release, trial), partial(self.waiting.settle, trial.record)
            )
        for job, own in trials.items():
            parts = [*(each.record for each in own), *(each.path for each in unreported(own))]
            self.waiting.when(parts, partial(self._close, job, own), partial(self._fail, job))

    def run(self, pool: Pool, title: str, width: Callable[[Sequence[Ready]], int] | None) -> None:
        """Without a `width` for their batches, the trials are left for another pool."""
        self.pool, expected = pool, self.work if pool is self.pool and width else 0
        self._start_trials(width)
        for outcome in pool.run([], title, expected):
            self.calls -= 1
            outcome.call.tag(outcome)
            self._start_trials(width)

    def _add_preparations(self, needed: Iterable[Preparation], on_the_way: set[int]) -> None:
        lacking = []
        for preparation in sorted(needed, key=lambda each: each.replicate):
            if label := label_if_whole(preparation.path):
                self.labels[preparation.path] = label
            else:
                lacking.append(preparation)
        self._add_source_runs(lacking, on_the_way)
        for each in lacking:
            self.waiting.expect(each.path)
            self.work += _PREPARATION
            inputs = map(each.checkpoint, each.method.sources)
            self.waiting.when(inputs, partial(self._prepare, each), partial(self.waiting.settle, each.path))

    def _add_source_runs(self, preparations: Sequence[Preparation], on_the_way: set[int]) -> None:
        runs: dict[Path, SourceRun] = {}
        wanted: dict[Path, set[int]] = defaultdict(set)
        for preparation in preparations:
            for source in preparation.method.sources:
                run, path = preparation.source_run(source), preparation.checkpoint(source)
                if run and path not in self.waiting and not arrays_if_whole(path):
                    self.waiting.expect(path)
                    runs[run.folder] = run
                    wanted[run.folder].add(source.episodes)

        def ended(batch: Sequence[SourceRun], outcome: Outcome) -> None:
            for run in batch:
                for path in map(run.checkpoint, sorted(wanted[run.folder])):
                    cause = (outcome.value or {}).get(path)
                    self.waiting.settle(path, Failure(cause) if cause else outcome.failure)

        # Compiling for samples takes as long as a source run, and one worker can do it for all meanwhile.
        if runs and (sampling := [each for each in preparations if isinstance(each.method.samples, int)]):
            self._call("preparing:warm_up", (sampling[0],), 0, lambda _: None)
        alike = grouped(runs.values(), lambda run: canonical([run.task.identity, run.learner.identity]))
        for batch in (batch for members in alike.values() for batch in in_batches(members, CPU_LANES)):
            own = {run.folder: wanted[run.folder] for run in batch}
            stops = {folder: ns | {n for n in on_the_way if 0 < n < max(ns)} for folder, ns in own.items()}
            work = _SOURCE_EPISODE * max(map(max, own.values()))
            self.work += work
            self._stage("source_runs:learn_sources", (batch, stops), work, partial(ended, batch))

    def _prepare(self, preparation: Preparation) -> None:
        def ended(outcome: Outcome) -> None:
            self.labels[preparation.path] = outcome.value
            self.waiting.settle(preparation.path, outcome.failure)

        self._stage("preparing:prepare", (preparation,), _PREPARATION, ended)

    def _release(self, trial: TargetTrial) -> None:
        setting, label = trial.setting, self.labels[trial.preparation.path] if trial.preparation else None
        guide = f"{setting.method.code} {label.shapes}" if setting.method and label and label.shapes else None
        size = setting.state_bytes + (label.guide_bytes if label else 0)
        self.ready[setting.batch_key].append(Ready(trial, guide, size))

    def _start_trials(self, width: Callable[[Sequence[Ready]], int] | None) -> None:
        """All of them once no more can come. Before that, only for idle workers, and in no more batches."""
        if width is None or (self.stages and self.calls >= self.pool.size):
            return
        for key in list(self.ready):
            ready = [each for each in self.ready.pop(key) if each.trial.job_directory not in self.failed]
            lanes = width(ready) if ready else 1
            for batch in pack(ready, lanes):
                idle = self.calls < self.pool.size
                if not self.stages or (idle and may_start_early(batch, self.unstarted[key], lanes)):
                    self.unstarted[key] -= len(batch)
                    self._learn([each.trial for each in batch], lanes)
                else:
                    self.ready[key] += batch

    def _learn(self, trials: Sequence[TargetTrial], lanes: int) -> None:
        def ended(outcome: Outcome) -> None:
            jobs = grouped(trials, lambda trial: trial.job_directory)
            if outcome.failure and len(jobs) > 1:  # again apart, to find out whose fault it was
                for own in jobs.values():
                    self._learn(own, lanes)
            else:
                self.causes |= outcome.value or {}
                for trial in trials:
                    self.waiting.settle(trial.record, outcome.failure)

        self._call("trials:run_trials", (trials, lanes), max(trial.setting.steps for trial in trials), ended)

    def _stage(self, function: str, arguments: tuple, work: float, then: Callable[[Outcome], None]) -> None:
        def ended(outcome: Outcome) -> None:
            self.stages -= 1
            then(outcome)

        self.stages += 1
        self._call(function, arguments, work, ended)

    def _call(self, function: str, arguments: tuple, work: float, then: Callable[[Outcome], None]) -> None:
        self.calls += 1
        self.pool.add(Call(f"tlanna.experiment.{function}", arguments, work, tag=then))

    def _close(self, job: Job, trials: Sequence[TargetTrial]) -> None:
        write_reports(trials, self.labels)
        if causes := causes_of_failure(trials, self.causes):
            self._fail(job, Failure(causes))
        else:
            mark_done(self.directory, job)

    def _fail(self, job: Job, failure: Failure) -> None:
        self.failed.add(job.directory(self.directory))
        mark_failed(self.directory, job, failure)
