import numpy as np
import pytest

import tlanna
from tlanna.api import job_config
from tlanna.core.table import Table
from tlanna.errors import InputError
from tlanna.experiment.checkpoints import load_checkpoint
from tlanna.experiment.plan import plan

pytestmark = pytest.mark.usefixtures("one_worker")

SHORT = {"baseline": "relational", "trials": 3, "hours": 0.5, "metrics.window": 20}


def test_half_an_hour_of_the_source_beats_the_threshold_and_both_learners_keep_its_start(tmp_path):
    settings = SHORT | {"save_checkpoints": True}
    trials = tlanna.run(tmp_path, settings, sweep={"learner": ["sarsa", "lspi"]}).trials
    assert trials.zero_shot_s.mean() > 9
    assert (set(trials.source_h), set(trials.sample_h)) == ({0.5}, {0})

    paths = sorted(tmp_path.glob("jobs/*/starts/0.npz"))
    starts = [load_checkpoint(path) for path in paths]
    assert [(type(each.values), each.episodes, each.steps) for each in starts] == [(Table, 0, 18000)] * 2
    plain, scaled = sorted((each.values.q[0] for each in starts), key=np.sum)
    np.testing.assert_allclose(scaled, 1.5 * plain, atol=1e-4)
    for path, start in zip(paths, starts, strict=True):
        final = load_checkpoint(path.parents[1] / "checkpoints" / "0.npz").values
        assert not np.allclose(final.q, start.values.q)

    paths[0].unlink()
    tlanna.run(tmp_path, settings, sweep={"learner": ["sarsa", "lspi"]})
    np.testing.assert_equal(load_checkpoint(paths[0]).values.q, starts[0].values.q)


def test_the_control_in_the_target_is_charged_there(tmp_path):
    control = {"baseline.options.task": "target", "baseline.options.roles": False, "trials": 1}
    trials = tlanna.run(tmp_path, SHORT | control | {"baseline.options.steps": 3600}).trials
    assert trials[["source_h", "sample_h"]].to_numpy().tolist() == [[0, 0.1]]


def test_one_axis_of_mountain_car_can_teach_two(tmp_path):
    """A quarter of the starts fail, so the best counts. Random play gets −4000."""
    settings = {"domain": "mountain_car", "baseline": "relational", "trials": 3, "steps": 1000}
    assert tlanna.run(tmp_path, settings).trials.zero_shot.max() > -400


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"baseline.options.task": "both"}, "baseline.options.task must be 'source' or 'target'"),
        ({"baseline.options.steps": 0}, "baseline.options.steps must be a whole number from"),
        ({"baseline.options.joint": True}, "the same number of features for each subject"),
        ({"domain": "mountain_car", "learner.joint": False}, "which the learner cannot take"),
        ({"learner": "lspi", "learner.temperature": 0}, "learner.temperature must be a number from"),
    ],
)
def test_a_wrong_setting_is_refused_before_any_work(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        plan(job_config({"baseline": "relational", **changes}), tmp_path)
