import re
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import tlanna
from tlanna.results import load

pytestmark = pytest.mark.usefixtures("one_worker")

EXAMPLES = Path(__file__).parents[2] / "examples"
SHORT = {"trials": 2, "hours": 0.05, "metrics.window": 5, "source.episodes": 50, "samples.episodes": 30}
SHORT_WORDS = [f"{key}={value}" for key, value in SHORT.items()]
PROGRAM = Path(sys.executable).with_name("tlanna")


def test_the_learner_improves_and_tl_anna_starts_ahead_on_a_source_run_of_each_trials_own(tmp_path):
    sweep = {"baseline": ["no_transfer", "tl_anna"], "mapping": ["group", "full"]}
    trials = tlanna.run(tmp_path, {"hours": 8, "metrics.window": 500, "trials": 5}, sweep=sweep).trials
    plain = trials[trials.baseline == "no_transfer"]
    assert len(trials) == 15
    assert plain.final_s.mean() > plain.initial_s.mean() + 0.5
    for mapping in ("group", "full"):
        assert trials[trials.mapping == mapping].initial_s.mean() > plain.initial_s.mean() + 0.3
        assert trials[trials.mapping == mapping].zero_shot_s.mean() > plain.zero_shot_s.mean() + 1
    assert len(list(tmp_path.glob("stages/source-*"))) == trials.source_h[trials.source_h > 0].nunique() == 5
    assert trials.sample_h[trials.sample_h > 0].nunique() == 10


def test_the_example_method_runs_from_a_copy_outside_the_checkout(tmp_path):
    shutil.copytree(EXAMPLES, tmp_path / "my methods")
    command = [PROGRAM, "-m", "--config-dir", "my methods"]
    sweep = ["baseline=no_transfer,policy_reuse", "ppr.phi_d=0,1", "hydra.sweep.dir=out"]
    subprocess.run([*command, *sweep, *SHORT_WORDS], cwd=tmp_path, check=True)
    episodes = load(tmp_path / "out").episodes
    plain = episodes[episodes.baseline == "no_transfer"].cycles.tolist()
    assert episodes[episodes.phi_d == 0].cycles.tolist() == plain
    assert episodes[episodes.phi_d == 1].cycles.tolist() != plain
    assert "policy_reuse" in (tmp_path / "out" / "welch.csv").read_text()
    assert len(list(tmp_path.glob("out/stages/transfer-*.npz"))) == 2


FAULTS = {
    "no_transfer_object": ("def prepare(context): pass", "must return a Transfer"),
    "undeclared_source": ("def prepare(context): context.source", "list it under `uses`"),
    "no_advise": ("def prepare(context): return Transfer(params={})", "needs both"),
    "too_few_scores": (
        "def prepare(context): return Transfer(params={})\ndef advise(params, features): return features[:2]",
        "must return 4 scores",
    ),
    "advice_is_nan": (
        "def prepare(context): return Transfer(params={})\n"
        "def advise(params, features): return features[:4] * float('nan')",
        "advice is not a number",
    ),
    "crash_in_a_batch": (
        "import os, jax\ndef prepare(context): return Transfer(params={})\n"
        "def advise(params, features):\n"
        "    jax.debug.callback(lambda: os._exit(3))\n"
        "    return features[:4]",
        "exited with status 3",
    ),
}


def test_faulty_methods_fail_alone_and_say_why(tmp_path):
    baselines = ["no_transfer"]
    for name, (code, _) in FAULTS.items():
        (tmp_path / f"{name}.py").write_text(f"from tlanna.transfer import Transfer\n{code}")
        baselines.append({"name": name, "code": tmp_path / f"{name}.py", "uses": ["ppr"]})
    with pytest.raises(RuntimeError) as failure:
        tlanna.run(tmp_path / "out", SHORT, sweep={"baseline": baselines})
    lines = str(failure.value).splitlines()
    for name, (_, cause) in FAULTS.items():
        assert any(name in line and cause in line for line in lines), name
    assert load(tmp_path / "out").trials.baseline.tolist() == ["no_transfer"] * 2


def test_the_manual_on_extending(tmp_path):
    page = (EXAMPLES.parent / "docs" / "extending.md").read_text()
    for name, content in re.findall(r"`(mine/\S+)`\n\n```\w+\n(.*?)```", page, re.DOTALL):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    sweep = {
        "baseline": ["timid", "tl_anna", "tiebreak"],
        "mapping": ["namesakes"],
        "baseline.options.share": [0.25, 1],
    }
    results = tlanna.run(tmp_path / "out", SHORT, sweep=sweep, config_dir=tmp_path / "mine")
    assert results.trials.baseline.value_counts().to_dict() == {"timid": 4, "tl_anna": 2, "tiebreak": 2}
    assert 0 < results.trials.advice_left.max() < 3000
    assert results.tables["training"].data.inputs.unique().tolist() == [13 * 3]

    # The command makes the same jobs of it, and a misspelt option is still refused.
    command = [PROGRAM, "-m", "--config-dir", "mine", "hydra.sweep.dir=out", *SHORT_WORDS]
    command += ["baseline=timid,tl_anna,tiebreak", "mapping=namesakes"]
    run = partial(subprocess.run, cwd=tmp_path, capture_output=True, text=True)
    assert "4 jobs, 0 to run" in run([*command, "baseline.options.share=0.25,1"]).stderr
    assert (
        "baseline.options.shore is not a known key" in run([*command, "baseline.options.shore=0.25,1"]).stderr
    )


def test_each_trial_of_a_chain_has_its_own_earlier_step(tmp_path):
    settings = SHORT | {"baseline": "tvitm", "save_checkpoints": True}
    trials = tlanna.run(tmp_path, settings, sweep={"source": ["learned", "chain"]}).trials
    first, second = (trials[trials.source == name].source_h.to_numpy() for name in ("learned", "chain"))
    assert first[0] != first[1]
    assert second == pytest.approx(first + SHORT["hours"])
