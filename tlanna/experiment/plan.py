"""From a config to a validated setting, and to the job that stands for it. Imports no JAX."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Annotated, Any

from tlanna.core import plugins
from tlanna.core.domain import Domain
from tlanna.core.learner import Learner
from tlanna.core.method import Outline
from tlanna.core.validation import absolute, blaming, check_limits, count, number, validated
from tlanna.errors import InputError
from tlanna.experiment import sources
from tlanna.experiment.checkpoints import checkpoint_path
from tlanna.experiment.components import Gatherer, code_keys
from tlanna.experiment.config import TUNING, Named, Root
from tlanna.experiment.setting import MethodSetting, Setting, SourceSetting
from tlanna.experiment.sources import PlannedSource
from tlanna.experiment.work import trials_of
from tlanna.sweep.job import Job, canonical, flatten
from tlanna.sweep.study import Config, Step

TRIAL_STEPS = (36, 36_000_000)  # the fewest and the most
JOB_STEPS = 3000 * TRIAL_STEPS[1]  # of all its trials
# What decides the episodes, whichever domain, learner and method the config names.
DECIDING_CODE = tuple(f"tlanna.experiment.{name}" for name in ("plan", "source_runs", "preparing", "trials"))

_checked_recordings: set[str] = set()  # many jobs of a sweep name the same large file


def plan(config: Config, directory: Path) -> Step:
    gatherer = Gatherer(directory, modules=[*DECIDING_CODE])
    if "domain" in validated(dict[str, Any], config.get("domain"), "domain"):
        raise InputError("a domain's YAML file must begin with the line: # @package _global_")
    named = validated(Named, config.get("domain"), "domain")
    given = validated(dict[str, Any], config.get("target"), "target")
    target, domain = gatherer.task(named, given, "target")
    units = domain.units
    root = validated(Root, {name: value for name, value in config.items() if name != units.time})
    time = _time(config, root, domain)
    component, learner = sources.plan_learner(root.learner, "learner", domain, gatherer)

    if (
        "source" not in root.uses and root.source.get("name") != "file"
    ):  # a wrong value is refused all the same
        sources.learned_source(root, root.source, "source", Gatherer(directory))

    draft = _Draft(config, root, domain, learner, gatherer, view=flatten({"metrics": asdict(root.metrics)}))
    draft.key |= {
        "baseline": root.baseline.name,
        "baseline.code": None,
        "baseline.uses": sorted(root.baseline.uses),
    }
    draft.key |= {
        "domain": target.name,
        **code_keys(target.code, "domain"),
        **flatten(target.parameters, "target."),
    }
    learner_key = {"learner": component.name, **code_keys(component.code, "learner")}
    learner_key |= flatten(component.parameters, "learner.")
    draft.key |= {"seed": root.seed} | ({TUNING: True} if root.tuning else {})
    method = draft.method(learner_key) if root.baseline.code else None
    draft.key |= learner_key | {
        name: getattr(root, name) for name in ("zero_shot_episodes", "save_checkpoints")
    }
    if method and root.replicates:
        draft.key["replicates"] = root.replicates

    setting = Setting(
        target,
        domain.version,
        component,
        method,
        batch_key=canonical([target.identity, component.identity[:2], repr(learner.static_key())]),
        state_bytes=learner.state_bytes(domain.space),
        suits_gpu=learner.suits_gpu,
        trials=root.trials,
        steps=units.steps(time),
        seed=root.seed,
        replicates=root.replicates,
        shared_sources=(draft.files or root.replicates) if method else None,
        zero_shot_episodes=root.zero_shot_episodes,
        save_checkpoints=root.save_checkpoints,
        workers=root.workers,
        device=root.device,
        tuning=root.tuning,
    )
    size = {"trials": root.trials, units.time: time}
    job = Job(draft.key, size, draft.follows, [draft.view], units=asdict(units))
    return Step(job, setting, config, draft.after, gatherer.inputs, sorted(set(gatherer.modules)))


def _time(config: Config, root: Root, domain: Domain) -> float:
    """The length of a trial, in the domain's unit."""
    units = domain.units
    name, unit = units.time, units.steps_per_time
    limits = count(*TRIAL_STEPS) if unit == 1 else number(*(steps / unit for steps in TRIAL_STEPS))
    time: Any = validated(Annotated[int if unit == 1 else float, limits], config.get(name), name)  # type: ignore[arg-type]
    if root.trials * units.steps(time) > JOB_STEPS:
        raise InputError(f"trials × {name} must be at most {JOB_STEPS // unit:,}")
    if root.metrics.window > (most := int(units.steps(time) / domain.shortest_episode)):
        raise InputError(
            f"metrics.window={root.metrics.window} is longer than the run: {name}={time:g} gives fewer than "
            f"{most + 1} episodes. Lower metrics.window or raise {name}."
        )
    if root.metrics.threshold * units.steps_per_score < 0:
        sign = "positive" if units.steps_per_score > 0 else "negative"
        raise InputError(
            f"metrics.threshold must be {sign}, as every {units.score} is, not {root.metrics.threshold:g}"
        )
    return time


@dataclass
class _Draft:
    """Collects the keys that apply to a job's method, so that jobs which differ only in others are one."""

    config: Config
    root: Root
    domain: Domain
    learner: Learner
    gatherer: Gatherer
    view: dict[str, Any]
    key: dict[str, Any] = field(default_factory=dict)
    follows: dict[str, str] = field(default_factory=dict)
    after: list[Step] = field(default_factory=list)
    files: int | None = None  # how many checkpoints the user gave as replicates

    def method(self, learner_key: dict[str, Any]) -> MethodSetting:
        root, uses, baseline = self.root, self.root.uses, self.root.baseline
        code = self.gatherer.code(str(baseline.code), "baseline.code")
        self.key |= code_keys(code, "baseline") | flatten(baseline.options, "baseline.options.")
        planned = self._sources() if uses & {"source", "source_task"} else []
        self._check(planned[0] if planned else None)
        settings = [each.setting for each in planned] if "source" in uses else []
        samples = self._samples() if "samples" in uses else None
        rule = None
        parts: dict[str, Any] = {}
        if "mapping" in uses:
            rule = self.gatherer.code(root.mapping.rule, "mapping.rule") if root.mapping.rule else None
            self.key |= {"mapping": root.mapping.name, **(code_keys(rule, "mapping", "rule") if rule else {})}
            parts["mapping"] = None
        if "ann" in uses:
            self.key |= flatten(asdict(root.ann), "ann.")
            parts["ann"] = asdict(root.ann)
        depends_on = {**self.key, **(learner_key if "learner" in uses else {})}
        if "learner_type" in uses:
            depends_on |= {name: learner_key.get(name) for name in ("learner.code", "learner.sha256")}
        identity = Job({**depends_on, "sources": [each.identity for each in settings]}).id
        if "ppr" in uses:
            self.key["ppr.phi_d"] = root.ppr.phi_d
        return MethodSetting(
            code,
            baseline.options,
            identity,
            settings,
            source_task=planned[0].setting.task if planned else None,
            samples=samples,
            rule=rule,
            parts=parts,
            sees=sorted(uses & {"learner", "learner_type"}),
            phi_d=self.key.get("ppr.phi_d"),
        )

    def _sources(self) -> list[PlannedSource]:
        root, origin = self.root, sources.origin_of(self.root.source)
        if origin == "file":
            first = self._file()
        elif "source" not in root.uses:
            given = sources.task_keys(root.source) if origin == "learned" else self._via()[-1]
            task, domain = self.gatherer.task(root.domain, given, "source")
            first = PlannedSource(SourceSetting(task), domain, flatten(task.parameters, "source."))
        else:
            first = sources.learned_source(root, root.source, "source", self.gatherer)
            first = self._chain(first) if origin == "chain" else first
        self.key |= {"source": origin, **first.key}
        if not root.baseline.library:
            return [first]
        if origin == "chain":
            raise InputError(
                f"baseline={root.baseline.name} has a library of sources, which source=chain cannot fill"
            )
        planned = sources.library(root, first, self.gatherer)
        entries = zip(root.baseline.library, planned, strict=True)
        self.key["baseline.library"] = [
            {"sha256": each.key["source.sha256"]} if given.get("path") else given for given, each in entries
        ]
        return planned

    def _file(self) -> PlannedSource:
        source = sources.file_source(self.root, self.root.source, "source", self.gatherer)
        self.view["source.path"] = self.root.source["path"]
        self.follows |= dict.fromkeys(source.key, "source.path")
        self.files = len(source.setting.files)
        if self.files > 1 and self.root.replicates not in (None, self.files):
            raise InputError(f"replicates must be null or {self.files}, the number of files in source.path")
        return source

    def _via(self) -> list[dict[str, Any]]:
        if not (via := validated(list[dict[str, Any]], self.root.source.get("via"), "source.via")):
            raise InputError("source.via must list at least one task")
        return [self.root.target | task for task in via]

    def _chain(self, first: PlannedSource) -> PlannedSource:
        """The source is the job that learns the last task in `source.via`, and leaves its checkpoints."""
        root, directory, time = self.root, self.gatherer.directory, self.domain.units.time
        *before, last = via = self._via()
        tasks = [self.gatherer.task(root.domain, each, "source.via") for each in via]
        source = {**root.source, "name": "chain" if before else "learned", "via": before}
        link = plan({**self.config, "source": source, "target": last, "save_checkpoints": True}, directory)
        records = (trial.stored() for trial in trials_of(directory, link.job, link.setting))
        if any(record and record.played > link.setting.steps for record in records):
            raise InputError(
                f"{directory} has played {tasks[-1][1]} for longer than {time}={link.job.size[time]:g}, and "
                "keeps only those later checkpoints, which are another source. Use another directory."
            )
        self.after.append(link)
        files = [checkpoint_path(link.job.directory(directory), trial) for trial in range(root.trials)]
        key = {
            "source.via": " ".join(str(domain) for _, domain in tasks),
            "source.via_id": Job({"tasks": [task.identity for task, _ in tasks]}).id,  # names may be alike
            f"source.{time}": link.job.size[time],
        }
        self.follows["source.via_id"] = "source.via"
        setting = SourceSetting(tasks[-1][0], files=files, origin=link.job.id)
        return PlannedSource(setting, tasks[-1][1], first.key | key, self.learner, self.learner.learns)

    def _samples(self) -> int | Path:
        root = self.root
        if not root.samples.path:
            default = root.mapping if "mapping" in root.uses else type(root.mapping)
            self.key["samples.episodes"] = root.samples.episodes or default.sample_episodes
            self.follows["samples.episodes"] = "mapping"
            return self.key["samples.episodes"]
        with blaming("samples.path"):
            copy, digest = self.gatherer.file(path := Path(absolute(root.samples.path)))
            if (checked := f"{digest} {self.domain!r}") not in _checked_recordings:
                self.domain.read_decisions(path)
                _checked_recordings.add(checked)
        self.key["samples.sha256"], self.follows["samples.sha256"] = digest, "samples.path"
        self.view["samples.path"] = root.samples.path
        return copy

    def _check(self, source: PlannedSource | None) -> None:
        baseline = self.root.baseline
        for name in baseline.options.keys() & baseline.limits.keys():
            check_limits(baseline.options[name], baseline.limits[name], f"baseline.options.{name}")
        if check := self.root.baseline.check:
            known = (
                (source.domain.space, source.learner, source.kind, source.values) if source else (None,) * 4
            )
            with blaming("baseline.check"):
                plugins.check(check)
            plugins.load(check)(
                Outline(self.domain.space, self.learner, *known), **self.root.baseline.options
            )
