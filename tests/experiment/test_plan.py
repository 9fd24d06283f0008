"""Configs become jobs. The Python API composes them here; test_docs.py shows that Hydra agrees."""

import math
from pathlib import Path

import numpy as np
import pytest

from tlanna.api import job_config
from tlanna.core.table import Table
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import Checkpoint
from tlanna.experiment.plan import plan
from tlanna.experiment.work import trials_of
from tlanna.keepaway.spec import space
from tlanna.sweep.job import varying_keys
from tlanna.sweep.study import rounds

TASK = {"keepers": 4, "takers": 3, "field": 25}


def step(overrides):
    return plan(job_config(overrides), Path("/run"))


def save_checkpoint(path, value=0.0):
    task = space(4, 3, 25)
    q = np.full((4, len(task.features), task.actions, 8), value, np.float32)
    Checkpoint("keepaway", TASK, Table(q, np.ones(len(task.features), np.float32)), 700).save(path)
    return {"source": "file", "source.path": path}


@pytest.mark.parametrize(
    ("base", "change", "same"),
    [
        ({"baseline": "tvitm"}, {"mapping": "full", "ppr.phi_d": 0.5, "ann.optimizer": "traingdx"}, True),
        ({"baseline": "no_transfer"}, {"source.episodes": 5, "replicates": 3, "samples.episodes": 99}, True),
        ({"baseline": "no_transfer"}, {"source": "chain"}, True),
        ({"mapping": "raw"}, {"source.episodes": 5, "source.keepers": 4}, True),
        ({}, {"trials": 3, "hours": 5, "metrics.threshold": 7, "workers": 1, "device": "cpu"}, True),
        ({"baseline": "no_transfer"}, {"source.learner.alpha": 0.5}, True),
        ({}, {"source.learner.alpha": 0.5}, False),
        ({}, {"samples.episodes": 557, "target.field": 30.0, "learner.lam": -0.0, "seed": 0.0}, True),
        ({"baseline": "tvitm"}, {"source.episodes": 5}, False),
        ({"baseline": "no_transfer"}, {"seed": 1}, False),
        ({"mapping": "raw"}, {"replicates": 2}, False),
        ({}, {"mapping.sample_episodes": 99}, False),
    ],
)
def test_only_keys_that_apply_make_another_job(base, change, same):
    assert (step(base).job.id == step(base | change).job.id) == same


def test_the_mapping_brings_its_number_of_samples():
    steps = [step({"mapping": name}) for name in ("group", "full", "raw")]
    assert [each.setting.method.samples for each in steps] == [557, 2961, 2961]
    assert [not each.setting.method.sources for each in steps] == [False, False, True]
    assert varying_keys([each.job for each in steps]) == ["mapping"]


def test_a_count_may_be_written_as_a_float():
    episodes = step({"source.episodes": 1e4}).setting.method.sources[0].episodes
    assert (episodes, type(episodes)) == (10_000, int)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"ppr.phi_d": 1.5}, "ppr.phi_d must be a number from 0 to 1, not 1.5"),
        ({"ppr.phi_d": 1.5, "baseline": "no_transfer"}, "ppr.phi_d must be"),
        ({"trials": 0}, "trials must be a whole number from 1 to 100,000, not 0"),
        ({"trials": 10**9}, "trials must be a whole number"),
        ({"trials": 2.5}, "trials must be a whole number"),
        ({"trials": True}, "trials must be a whole number"),
        ({"trials": 100_000, "hours": 31}, "trials × hours must be at most 3,000,000"),
        (
            {"source.keepers": 99, "baseline": "no_transfer"},
            "source.keepers must be a whole number from 3 to 7",
        ),
        ({"source.episodes": -1}, "source.episodes must be a whole number from 0 to 1,000,000"),
        ({"source.learner.alpha": 2}, "source.learner.alpha must be a number from 0 to 1"),
        ({"source.learner.alfa": 2}, "source.learner.alfa is not a known key"),
        ({"learner.joint": True}, "learner=sarsa cannot learn 4v3/30m: its tiles need"),
        (
            {"learner.code": "tlanna.keepaway.domain:Game"},
            "learner.code: it must name a dataclass that derives",
        ),
        ({"metrics.threshold": -9}, "metrics.threshold must be positive"),
        ({"device": "tpu"}, "device must be 'auto', 'cpu' or 'gpu'"),
        ({"hours": math.nan}, "hours must be a number"),
        ({"seed": math.inf}, "seed must be a whole number"),
        ({"learner.lam": 1}, "learner.lam must be a number from 0 to 0.99"),
        ({"target.keepers": 8}, "target.keepers must be a whole number from 3 to 7"),
        ({"ann.optimizer": "sgd"}, "ann.optimizer must be 'adam' or 'traingdx', not 'sgd'"),
        ({"hours": 1}, "metrics.window=1000 is longer than the run"),
        ({"samples": 3}, "samples must be a valid dictionary"),
        ({"samples.path": "none.csv"}, "samples.path: cannot read .*none.csv"),
        ({"source": "file"}, "source.path goes with source=file"),
        ({"source.path": "ignored.npz"}, "source.path goes with source=file"),
        ({"source": "file", "source.path": "none.npz"}, "source.path: there is no checkpoint file"),
        ({"source": "chain", "source.via": []}, "source.via must list"),
        ({"baseline.code": "none.py"}, "baseline.code: there is no none.py"),
        ({"mapping.rule": "no_such_module:rule"}, "mapping.rule: no_such_module is neither"),
        ({"baseline": {"name": "mine", "code": None}}, "baseline.uses must be given"),
        ({"baseline": "tl_lmvm", "baseline.options.action_weights": [[1, 0, 0]]}, "4 rows of 3 numbers"),
    ],
)
def test_a_wrong_value_is_refused_in_one_line(overrides, message):
    with pytest.raises(InputError, match=message) as refusal:
        step(overrides)
    assert "\n" not in str(refusal.value)


def test_a_checkpoint_brings_its_task_and_its_content_names_the_job(tmp_path):
    overrides = save_checkpoint(tmp_path / "source é.npz")
    first = step(overrides)
    assert (first.setting.method.sources[0].task.parameters, first.job.key["source.episodes"]) == (TASK, 700)
    save_checkpoint(tmp_path / "source é.npz", value=1.0)
    assert step(overrides).job.id != first.job.id
    assert step(save_checkpoint(tmp_path / "copy.npz")).job.id == first.job.id
    other = step(save_checkpoint(tmp_path / "other.npz", value=2.0))
    assert varying_keys([first.job, other.job]) == ["source.path"]


def test_a_mismatched_or_truncated_checkpoint_is_refused(tmp_path):
    path = tmp_path / "source.npz"
    overrides = save_checkpoint(path)
    with pytest.raises(InputError, match=r"source\.keepers is 3, but the checkpoint .* has 4"):
        step(overrides | {"source.keepers": 3})
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"source\.path: .* is cut short"):
        step(overrides)


def test_a_method_is_known_by_its_code_and_not_by_its_folder(tmp_path):
    def job(folder, code):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "mine.py").write_text(code)
        return step({"baseline.code": tmp_path / folder / "mine.py"}).job

    assert job("a", "x = 1") == job("b", "x = 1") != job("c", "x = 2")
    with pytest.raises(InputError, match=r"baseline\.code: .*mine\.py, line 2"):
        job("d", "x = 1\ny = (")


def test_each_link_of_a_chain_reads_the_checkpoint_of_the_one_before():
    via = [{"keepers": 4, "takers": 3, "field": 30}, {"keepers": 5, "takers": 4, "field": 35}]
    last = step({"source": "chain", "source.via": via, "target.keepers": 6})
    (first,), (second,), (third,) = rounds([last])
    assert first.job == step({"save_checkpoints": True}).job
    assert [each.setting.method.sources[0].task.parameters["keepers"] for each in (first, second, third)] == [
        3,
        4,
        5,
    ]
    for trial in trials_of(Path("/run"), third.job, third.setting):
        read = trial.preparation.checkpoint(third.setting.method.sources[0])
        assert str(read) == f"/run/jobs/{second.job.id}/checkpoints/{trial.number}.npz"
    assert third.job.key["source.via"] == "4v3/30m 5v4/35m"


def source_runs(overrides):
    planned = step(overrides)
    preparations = [trial.preparation for trial in trials_of(Path("/run"), planned.job, planned.setting)]
    return [each.source_run(each.method.sources[0]).folder for each in preparations]


def test_every_trial_has_its_own_source_unless_replicates_share_them():
    own = source_runs({})
    assert len(set(own)) == 10
    assert source_runs({"baseline": "tvitm", "source.episodes": 5, "trials": 4}) == own[:4]
    assert source_runs({"replicates": 3}) == (own[:3] * 4)[:10]


def test_the_source_follows_the_learner_unless_it_has_settings_of_its_own():
    fixed = {"learner.alpha": 0.25, "source.learner.alpha": 0.125}
    assert source_runs({"learner.alpha": 0.25}) != source_runs({}) == source_runs(fixed)
    assert source_runs({"learner.alpha": 0.25, "source.learner": "sarsa"}) == source_runs({})
    # And then what the method prepares is shared too.
    identities = {step(fixed | {"learner.alpha": alpha}).setting.method.identity for alpha in (0.25, 0.5)}
    assert len(identities) == 1


def test_several_checkpoints_are_the_replicates_of_one_setting(tmp_path):
    paths = [save_checkpoint(tmp_path / f"{n}.npz", value=n)["source.path"] for n in range(3)]
    planned = step({"source": "file", "source.path": paths, "trials": 5})
    trials = trials_of(Path("/run"), planned.job, planned.setting)
    assert [trial.replicate for trial in trials] == [0, 1, 2, 0, 1]
    read = [trial.preparation.checkpoint(planned.setting.method.sources[0]).name for trial in trials]
    assert read == ["0.npz", "1.npz", "2.npz", "0.npz", "1.npz"]
    with pytest.raises(InputError, match="replicates must be null or 3"):
        step({"source": "file", "source.path": paths, "replicates": 2})
    with pytest.raises(InputError, match="the same checkpoint twice"):
        step(
            {
                "source": "file",
                "source.path": [paths[0], save_checkpoint(tmp_path / "copy.npz")["source.path"]],
            }
        )
