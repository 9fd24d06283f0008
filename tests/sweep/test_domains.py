"""Whole runs in the other domains, and with a user's own domain and learner."""

import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from tlanna import api
from tlanna.errors import InputError
from tlanna.experiment.plan import plan
from tlanna.results import load

pytestmark = pytest.mark.usefixtures("one_worker")

EXAMPLES = Path(__file__).parents[2] / "examples"
COLUMNS = {"episodes", "steps", "zero_shot", "initial", "final", "steps_to_threshold", "source_steps"}
CAR = {"domain": "mountain_car", "trials": 2, "steps": 30_000, "metrics.window": 5, "zero_shot_episodes": 2}


@pytest.fixture
def mine(tmp_path):
    return shutil.copytree(EXAMPLES, tmp_path / "mine")


def test_the_example_domain_and_learner_from_outside_the_checkout(tlanna, tmp_path, mine):
    choices = "domain=windy", "learner=fourier", "baseline=no_transfer,tvitm", "zero_shot_episodes=0"
    output = tlanna("-m", "--config-dir", "mine", *choices, "trials=2", "hydra.sweep.dir=out")
    assert "20,000 simulated steps" in output
    means = load(tmp_path / "out").trials.groupby("baseline")[["initial", "final"]].mean()
    assert means.initial["tvitm"] > means.initial["no_transfer"] + 50
    assert (means.final > -80).all()


def test_mountain_car_resumes_and_its_checkpoints_serve_as_a_chain_does(tmp_path):
    settings = CAR | {"baseline": "tl_lmvm", "save_checkpoints": True}
    api.run(tmp_path / "resumed", settings | {"steps": 10_000})
    resumed = api.run(tmp_path / "resumed", settings).trials
    assert set(resumed) >= COLUMNS
    assert (resumed.initial > -700).all()

    settings |= {"target.power": 0.0008}
    chain = api.run(
        tmp_path / "chain", settings | {"source": "chain", "source.via": [{"power": 0.001}]}
    ).trials
    first, second = (chain[chain.source == origin] for origin in ("learned", "chain"))
    assert first[sorted(COLUMNS)].to_numpy().tolist() == resumed[sorted(COLUMNS)].to_numpy().tolist()

    paths = sorted(tmp_path.glob("resumed/jobs/*/checkpoints/*.npz"))
    files = api.run(tmp_path / "files", settings | {"source": "file", "source.path": paths}).trials
    assert files.final.tolist() == second.final.tolist()
    assert files.source_steps.tolist() == (resumed.source_steps + 30_000).tolist()
    with pytest.raises(InputError, match=r"source\.dimensions is 2, but the checkpoint .* has 3"):
        api.run(
            tmp_path / "files", settings | {"source": "file", "source.path": paths, "source.dimensions": 2}
        )


def test_cartpole_shortened(tlanna, tmp_path):
    tlanna(
        "-m", "experiment=cartpole", "trials=2", "steps=40000", "source.episodes=150", "hydra.sweep.dir=out"
    )
    means = pd.read_csv(tmp_path / "out/trials.csv").groupby("baseline")[["initial", "final"]].mean()
    assert len(means) == 4
    assert means.initial["tvitm"] == means.initial["tl_lmvm"] > 2 * means.initial["no_transfer"]
    assert means.final["no_transfer"] > 200


def test_mountain_car_is_planned_without_jax(tlanna):
    tlanna.program = [sys.executable, "-c"]
    tlanna(
        "import sys, pathlib, tlanna.api, tlanna.learners, tlanna.experiment.plan as planning\n"
        "config = tlanna.api.job_config({'domain': 'mountain_car', 'baseline': 'tl_lmvm'})\n"
        "planning.plan(config, pathlib.Path('out'))\n"
        "assert 'jax' not in sys.modules"
    )


def test_chains_through_tasks_of_one_name_are_two_jobs(tmp_path):
    configs = (api.job_config(CAR | {"source": "chain", "source.via": [{"tiles": n}]}) for n in (6, 7))
    assert len({plan(config, tmp_path).job.id for config in configs}) == 2


@pytest.mark.parametrize(
    ("file", "right", "wrong", "cause"),
    [
        (
            "domain/windy.py",
            "@dataclass(frozen=True)",
            "",
            r"Lake needs the decorator @dataclass\(frozen=True\)",
        ),
        ("domain/windy.py", "(frozen=True)", "", "Lake needs the decorator"),
        ("domain/windy.py", "def observe", "def look", "Lake must define observe"),
        ("domain/windy.py", "@property", "", "Lake.space must be a property"),
        ("domain/windy.py", ": int = 300", ": int = 0", "longest_episode must be a whole number"),
        ("domain/windy.py", "wind: float", "wind: float\n    path: int = 0", "rename the parameter path"),
        ("domain/windy.yaml", "# @package _global_", "", "must begin with the line"),
        ("domain/windy.yaml", "wind: 0.0", "", "source.wind must be given"),
        ("domain/windy.yaml", "steps: 20000", "", "steps must be"),
        ("learner/fourier.yaml", "order: 3", "", "learner.order must be given"),
    ],
)
def test_a_mistake_in_a_users_files_is_named_before_any_work(tmp_path, mine, file, right, wrong, cause):
    (mine / file).write_text((mine / file).read_text().replace(right, wrong, 1))
    with pytest.raises(InputError, match=cause):
        api.run(tmp_path / "out", {"domain": "windy", "learner": "fourier"}, config_dir=mine)


def test_a_parameter_that_cannot_be_hashed_is_named(tmp_path, mine):
    file = mine / "domain/windy.py"
    file.write_text(file.read_text().replace("wind: float", "wind: list[float]"))
    with pytest.raises(InputError, match=r"Lake\.wind must be hashable"):
        api.run(tmp_path / "out", {"domain": "windy", "target.wind": [1]}, config_dir=mine)
