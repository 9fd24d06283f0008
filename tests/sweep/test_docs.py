"""The manual's commands and the shipped experiments, shortened."""

import re
import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
from omegaconf import OmegaConf

from tlanna import api
from tlanna.errors import InputError
from tlanna.experiment.records import TrialRecord, record_path
from tlanna.results import load
from tlanna.sweep.manifest import read_manifest
from tlanna.sweep.provenance import read_provenance

pytestmark = pytest.mark.usefixtures("one_worker")

DOCS = Path(__file__).parents[2] / "docs"
SHORT = {"hours": 0.03, "metrics.window": 5, "source.episodes": 10, "samples.episodes": 10}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def words(settings):
    return [f"{name}={value}" for name, value in settings.items()]


def write_yaml_files(folder):
    for text in blocks("sweeps.md", "yaml"):
        path = folder / re.search(r"\S+\.yaml", text)[0]
        path.parent.mkdir(parents=True)
        path.write_text(text)


def follow(tlanna, directory, *more, page="sweeps.md"):
    """Run, in order, the page's commands that name `directory`."""
    commands = [command for command in blocks(page, "sh") if directory in command]
    installed = Path(tlanna.program[0]).parent
    for program, *arguments in map(shlex.split, commands):
        tlanna.program = [installed / program]
        tlanna(*arguments, *([*words(SHORT), *more] if program == "tlanna" else []))


def test_the_commands_for_one_machine(tlanna, tmp_path):
    follow(tlanna, "outputs/phi")
    trials = pd.read_csv(tmp_path / "outputs/phi/trials.csv")
    assert trials.phi_d.fillna(0).value_counts().to_dict() == {0: 12, 0.99: 12, 0.997: 12, 0.999: 12}


def test_the_commands_for_a_cluster(slurm, tlanna, tmp_path):
    write_yaml_files(tmp_path)
    follow(tlanna, "outputs/cluster")
    assert len(pd.read_csv(tmp_path / "outputs/cluster/trials.csv")) == 2 * 12
    scripts = [path.read_text() for path in tmp_path.glob("outputs/cluster/.submitit/*/*.sh")]
    assert sorted(re.search(r"--time=(\d+)", script)[1] for script in scripts) == ["30", "60"]


def test_the_command_that_tunes_and_confirms_on_a_cluster(slurm, tlanna, tmp_path):
    more = ["trials=2", "tune.trials=1", "tune.candidates=2", "hydra/launcher=submitit_slurm"]
    follow(tlanna, "outputs/fair", *more, page="tuning.md")
    assert pd.read_csv(tmp_path / "outputs/fair/search.csv")["rank"].tolist() == [1, 2, 1, 2]
    assert len(pd.read_csv(tmp_path / "outputs/fair/trials.csv")) == 2 * 2


def test_the_command_for_optuna(tlanna, tmp_path):
    more = ["hydra.sweeper.n_trials=12", "trials=2", "metrics.threshold=5"]
    follow(tlanna, "outputs/tuning", *more, page="tuning.md")
    out = tmp_path / "outputs/tuning"
    best = OmegaConf.load(out / "optimization_results.yaml")
    times = load(out).trials.fillna({"time_to_threshold_h": SHORT["hours"]})
    means = times.groupby("phi_d").time_to_threshold_h.mean()
    assert len(means) == 12
    assert best.best_value == pytest.approx(means.min()) == means[best.best_params["ppr.phi_d"]]
    assert len(list(out.glob("stages/transfer-*.npz"))) == 2  # one for each trial, whatever the candidates


def test_no_command_of_the_page_escapes_these_tests():
    assert all(re.search("outputs/(phi|cluster)", command) for command in blocks("sweeps.md", "sh"))


def test_the_python_page(tlanna, tmp_path):
    checks = "import sys; assert 'jax' not in sys.modules; assert len(results.trials) == 8"
    tlanna.program = [sys.executable, "-c"]
    assert "tvitm" in tlanna("\n".join([*blocks("python.md", "python"), checks]))
    assert (tmp_path / "curves.png").exists()


def test_the_config_page_has_the_defaults_and_the_limits():
    config = OmegaConf.create(api.job_config({}))
    config.tune = OmegaConf.load(DOCS.parent / "conf" / "config.yaml").tune  # it is no key of a job
    rows = re.findall(
        r"^\| `([a-z_.]+)` \| ([\w.]+) \| ([^|]*)\|", (DOCS / "config.md").read_text(), re.MULTILINE
    )
    rows = [row for row in rows if row[0] != "tl_anna"]
    assert len(rows) >= 23
    for key, default, accepted in rows:
        assert OmegaConf.select(config, key, default="absent") == OmegaConf.create(f"x: {default}").x
        if " to " in accepted:
            with pytest.raises(InputError, match=f"{key} must be .* from {accepted.strip()}, not"):
                api.run("unused", {key: -1})


@pytest.mark.parametrize(
    ("experiment", "jobs", "trials"),
    [
        ("quick", 6, 60),
        ("paper", 49, 442),
        ("controls", 13, 260),
        ("networks", 7, 112),
        ("chain", 6, 60),
        ("methods", 11, 110),
        ("rates", 5, 44),
    ],
)
def test_the_size_of_each_experiment(tmp_path, monkeypatch, experiment, jobs, trials):
    monkeypatch.setattr(api, "carry_out", lambda *_: None)
    write_yaml_files(tmp_path)
    with pytest.raises(RuntimeError, match=f"{jobs} of {jobs} jobs"):
        api.run(tmp_path, {"experiment": experiment}, config_dir=tmp_path / "my")
    assert sum(job.size["trials"] for job in read_manifest(tmp_path).jobs) == trials


@pytest.mark.parametrize(
    ("experiment", "changes", "jobs"),
    [
        ("quick", {}, 6),
        ("paper", {}, 13),
        ("controls", {"replicates": 2}, 10),
        ("networks", {"mapping": "learned"}, 3),
        ("chain", {"baseline": "tvitm"}, 2),
    ],
)
def test_each_experiment_shortened(tlanna, tmp_path, experiment, changes, jobs):
    settings, out = {"experiment": experiment, "trials": 2, **SHORT, **changes}, tmp_path / "out"
    tlanna("-m", *words(settings), "hydra.sweep.dir=out")
    assert len(pd.read_csv(out / "trials.csv")) == 2 * jobs
    assert (out / "report.html").exists()

    # Python makes the same jobs of it, and so finds nothing left to do.
    pd.testing.assert_frame_equal(load(out).trials, api.run(out, settings).trials)
    held = read_manifest(out).jobs
    assert [len(read_provenance(out, job)) for job in held] == [1] * jobs

    for job in (job for job in held if job.key.get("source") == "chain"):
        record = TrialRecord.load(record_path(job.directory(out), 0))
        assert record.source_steps > record.played  # the earlier step's trial, and its own source


@pytest.mark.parametrize("arguments", [["--help"], ["trials=0"], ["-m", "experiment=paper", "seed=0,-1"]])
def test_help_and_refusals_import_nothing_slow(tlanna, monkeypatch, arguments):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    output = tlanna(*arguments, status=0 if "--help" in arguments else 1)
    imported = set(re.findall(r"^import time:.*\| +(\w+)$", output, re.MULTILINE))
    assert "hydra" in imported
    assert not imported & {"jax", "pandas", "matplotlib", "scipy"}
