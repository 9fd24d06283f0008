import re
import subprocess
import sys
from pathlib import Path

import pytest

import tlanna
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import load_checkpoint
from tlanna.results import load

pytestmark = pytest.mark.usefixtures("one_worker")

SHORT = {"learner": "dqn", "trials": 2, "hours": 0.1, "metrics.window": 5, "zero_shot_episodes": 100}
TABLE = """
import numpy as np
from tlanna.transfer import Table, Transfer
def prepare(context):
    return Transfer(Table(np.zeros((1, 19, 4, 2)), np.ones(19)))
"""


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """Within one task, so that one program is compiled."""
    directory = tmp_path_factory.mktemp("dqn")
    (code := directory / "table.py").write_text(TABLE)
    source = {"source.keepers": 4, "source.takers": 3, "source.field": 30}
    sweep = {"baseline": ["no_transfer", "tvitm", {"name": "table", "code": code, "uses": []}]}
    with pytest.raises(RuntimeError, match=r"1 of 3 jobs failed.*\n  baseline=table.*not from a table"):
        tlanna.run(directory / "out", {**SHORT, **source, "save_checkpoints": True}, sweep=sweep)
    return directory / "out"


@pytest.fixture(scope="module")
def checkpoint(directory):
    return min(directory.glob("stages/source-*/2000.npz"))


def test_a_copied_network_starts_ahead_and_a_start_that_it_cannot_take_fails_alone(directory):
    zero_shot = load(directory).trials.groupby("baseline").zero_shot_s.mean()
    assert zero_shot["tvitm"] > zero_shot["no_transfer"] + 1
    kinds = [load_checkpoint(path).values.kind for path in directory.glob("jobs/*/checkpoints/*.npz")]
    assert kinds == ["network"] * 4


def test_a_network_is_played_from_its_file(checkpoint, tmp_path):
    command = [Path(sys.executable).with_name("tlanna-play"), "policy=file", f"policy.path={checkpoint}"]
    printed = subprocess.check_output(
        [*command, "episodes=100", "hydra.run.dir=out"], cwd=tmp_path, text=True
    )
    assert float(re.search(r"Mean duration +(\S+)", printed)[1]) > 7.5  # random play holds it for less


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"source.learner": "sarsa"}, "cannot start from the source's table"),
        ({"learner": "sarsa", "source.learner": "dqn"}, "cannot start from the source's network"),
        ({"source.learner.hidden": [8]}, r"learner.hidden is \[32, 32\].* are \[8\]"),
        ({"learner.batch": 100}, "learner.batch must be a multiple of 16"),
        ({"learner.hidden": [32, 0]}, "learner.hidden.1 must be a whole number"),
        ({"learner.hidden": [1024] * 9}, "lower learner.memory or learner.hidden"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        tlanna.run(tmp_path / "out", {**SHORT, "baseline": "tvitm", **settings})
    assert not (tmp_path / "out").exists()


def test_a_file_with_other_layers_is_refused_before_any_work(checkpoint, tmp_path):
    settings = {"baseline": "tl_lmvm", "source": "file", "source.path": checkpoint, "learner.hidden": [64]}
    with pytest.raises(InputError, match=r"learner.hidden is \[64\].* are \[32, 32\]"):
        tlanna.run(tmp_path / "out", SHORT | settings)
