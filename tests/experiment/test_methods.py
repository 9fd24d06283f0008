"""What methods are given, and charged for, in whole runs."""

from pathlib import Path

import pytest

import tlanna
from tlanna.api import job_config
from tlanna.errors import InputError
from tlanna.experiment.plan import plan

pytestmark = pytest.mark.usefixtures("one_worker")

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = {"trials": 2, "hours": 0.05, "metrics.window": 5, "source.episodes": 50, "zero_shot_episodes": 5}

PLAYER = """
import numpy as np
from tlanna.transfer import Table, Transfer

def prepare(context):
    source, target = context.task("source"), context.task("target")
    q = np.zeros((1, len(target.space.features), target.space.actions, 1))
    q[0, 0, 2] = 1
    held = target.play(steps=720, policy=Table(q, np.ones(q.shape[1])))
    first, second = (source.play(steps=1800) for _ in range(2))
    report = {
        "actions": sorted(set(held.action.tolist())),
        "paid": bool((first.reward == first.steps).all() and first.reward.sum() > 1200),
        "fresh": bool((first.features[0] != second.features[0]).any()),
    }
    return Transfer(report=report)
"""


def test_a_method_plays_its_own_policy_in_either_task_and_is_charged_for_it(tmp_path):
    (tmp_path / "player.py").write_text(PLAYER)
    player = {"name": "player", "code": tmp_path / "player.py", "uses": ["source_task"]}
    results = tlanna.run(tmp_path / "out", SHORT | {"baseline": player})
    assert results.trials[["sample_h", "source_h"]].to_numpy().tolist() == [[0.02, 0.1]] * 2
    training = results.tables["training"].data
    assert (
        training[["actions", "paid", "fresh"]].astype(str).to_numpy().tolist()
        == [["[2]", "True", "True"]] * 2
    )
    assert not list(tmp_path.glob("out/stages/source-*"))


@pytest.mark.parametrize(
    "settings",
    [
        SHORT,
        {"domain": "mountain_car", "trials": 2, "steps": 9000, "metrics.window": 1, "source.episodes": 20},
    ],
)
def test_the_guided_methods_run_in_each_domain_and_report_on_themselves(tmp_path, settings):
    trials = tlanna.run(tmp_path, settings, sweep={"baseline": ["shaping", "prql", "teacher"]}).trials
    by_method = dict(list(trials.groupby("baseline")))
    assert set(by_method["prql"].relied_on) <= {"source", "episodes=0", "none"}
    assert (by_method["teacher"].advice_given > 0).all()
    # The library's two sources are checkpoints of one run, which is charged once.
    assert len({tuple(own.filter(regex="^source_(h|steps)$").iloc[:, 0]) for own in by_method.values()}) == 1


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (
            {"baseline": "teacher", "baseline.options.strategy": "late"},
            "must be early or importance or mistake",
        ),
        (
            {"baseline": "teacher", "baseline.options.threshold": -1},
            r"must be a number from 0 to 1e\+09 or null",
        ),
        ({"baseline": "prql", "baseline.options.psi": True}, "psi must be a number from 0 to 1, not True"),
        ({"baseline": "prql", "baseline.library": [{"feld": 25}]}, "entry 1: source.feld is not a known key"),
        ({"baseline": "prql", "baseline.library": [{}, {}]}, "the same source twice"),
        ({"baseline": "prql", "source": "chain"}, "source=chain cannot fill"),
    ],
)
def test_a_wrong_option_is_refused_before_any_work(overrides, message):
    with pytest.raises(InputError, match=message):
        plan(job_config(overrides), Path("/run"))
