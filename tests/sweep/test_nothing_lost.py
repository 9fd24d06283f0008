"""With the real study: no result is lost, stale or counted twice."""

import os
import random
import shutil
import signal
from pathlib import Path

import pandas as pd
import pytest

import tlanna as package
from tlanna.errors import InputError
from tlanna.results import load
from tlanna.sweep.manifest import read_manifest
from tlanna.sweep.provenance import read_provenance
from tlanna.transfer import Table, Transfer, tvitm

pytestmark = pytest.mark.usefixtures("one_worker")

SHORT = {"trials": 2, "hours": 0.03, "metrics.window": 5, "source.episodes": 10, "zero_shot_episodes": 5}
WORDS = [*(f"{name}={value}" for name, value in SHORT.items()), "hydra.sweep.dir=out"]
METHOD = """
from tlanna.transfer import Table, Transfer, tvitm
from helper import share

def prepare(context, damp=1):
    table = tvitm.prepare(context).table
    return Transfer(Table(share / damp * table.q, table.bin_width))
"""


def write_method(folder):
    (folder / "baseline").mkdir(parents=True)
    (folder / "baseline" / "mine.yaml").write_text("{name: mine, code: mine.py, uses: [source]}")
    (folder / "baseline" / "mine.py").write_text(METHOD)
    (folder / "baseline" / "helper.py").write_text("share = 0.5")
    return folder


def starts(directory):
    return [len(read_provenance(directory, job)) for job in read_manifest(directory).jobs]


def test_any_subset_of_a_runs_files_may_be_lost_or_cut(tmp_path, monkeypatch):
    monkeypatch.setenv("TLANNA_SAVE_SECONDS", "0")  # so that there are snapshots
    out, mine, chance = tmp_path / "out", write_method(tmp_path / "mine"), random.Random(0)
    settings = SHORT | {"source": "chain", "target.field": 35, "source.episodes": 300, "hours": 0.5}

    def table():
        results = package.run(out, settings, sweep={"baseline": ["no_transfer", "mine"]}, config_dir=mine)
        return results.trials.to_csv()

    expected = table()
    for share in (0.2, 0.4, 0.8):
        for path in sorted(filter(Path.is_file, out.rglob("*"))):
            if chance.random() < share:
                cut = int(chance.random() * path.stat().st_size)
                path.unlink() if chance.random() < 0.5 else os.truncate(path, cut)
        assert table() == expected
        assert len([*out.glob("jobs/*/checkpoints/*.npz")]) == 2
    with pytest.raises(InputError, match=r"for longer than hours=0\.25"):  # a chain's source would be stale
        package.run(out, settings | {"baseline": "mine", "hours": 0.25}, config_dir=mine)


def test_finished_results_stay_reachable(tlanna, tmp_path, wait_for):
    out, sweep = tmp_path / "out", ("-m", "baseline=no_transfer,tvitm", *WORDS)
    tlanna(*sweep)
    expected = (out / "trials.csv").read_text()

    longer = tlanna.start(
        *sweep, "hours=500", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    )
    wait_for(lambda: starts(out) == [2, 2])
    longer.send_signal(signal.SIGINT)
    tlanna.finish(longer, status=130)
    load(out).write(out)
    assert (out / "trials.csv").read_text() == expected

    assert "2 jobs, 0 to run" in tlanna(*sweep, "trials=1", "hours=0.02", "metrics.threshold=4,5")
    assert starts(out) == [2, 2]
    assert len(pd.read_csv(out / "trials.csv")) == 2 * 2 * 2  # each finished trial, under each threshold

    next(out.glob("jobs/*/trials/1.npz")).unlink()
    (out / "trials.csv").unlink()
    assert "2 jobs, 1 to run" in tlanna(*sweep)
    assert (out / "trials.csv").read_text() == expected


def test_an_edit_to_our_own_code_is_named_unless_it_decides_nothing(tlanna, tmp_path, monkeypatch):
    checkout = Path(package.__file__).parents[1]
    ours = shutil.copytree(checkout / "tlanna", tmp_path / "copy" / "tlanna")
    shutil.copytree(checkout / "conf", ours / "conf", dirs_exist_ok=True)
    monkeypatch.setenv("PYTHONPATH", str(ours.parent))

    def edit(name, line):
        with (ours / name).open("a") as file:
            print(line, file=file)

    sweep = "-m", "baseline=tvitm", *WORDS
    tlanna(*sweep)
    assert {"jax", "jaxlib", "numpy", "device"} <= read_manifest(tmp_path / "out").versions.keys()
    edit("report/tables.py", "EDITED = True")
    edit("transfer/tvitm.py", "# A comment.")
    assert "0 to run" in tlanna(*sweep)
    for name in ("transfer/tvitm.py", "learners/sarsa/kernel.py", "keepaway/physics.py"):
        edit(name, "EDITED = True")
    refusal = tlanna(*sweep, "trials=3", status=1)
    assert refusal.count(".py has changed") == 3
    assert "mixed code" in tlanna(*sweep, "allow_mixing=true")


def test_a_copied_project_resumes_and_knows_files_and_numbers_by_their_values(tmp_path, monkeypatch):
    monkeypatch.chdir(write_method(tmp_path / "project"))
    teacher = {"baseline": "no_transfer", "save_checkpoints": True, "trials": 1}
    package.run("teacher", SHORT | teacher)
    shutil.copy(next(Path("teacher").glob("jobs/*/checkpoints/0.npz")), "table.npz")

    def run(damp):
        settings = SHORT | {"baseline": "mine", "baseline.options.damp": damp, "source.episodes": None}
        return package.run(
            "out", settings | {"source": "file", "source.path": Path.cwd() / "table.npz"}, config_dir="."
        )

    expected = run(10).trials.final_s.tolist()
    monkeypatch.chdir(shutil.move(tmp_path / "project", tmp_path / "copy"))
    assert run(10.0).trials.final_s.tolist() == expected
    assert starts(Path("out")) == [1]
    assert {path.name for path in Path("out").glob("inputs/*/*")} == {"table.npz", "mine.py", "helper.py"}
    Path("baseline/helper.py").write_text("share = 0.25")
    with pytest.raises(InputError, match=r"its baseline\.sha256 is"):
        run(10)


def test_a_notebooks_functions_are_a_method(tmp_path):
    def prepare(context, share=1.0):
        table = tvitm.prepare(context).table
        return Transfer(Table(share * table.q, table.bin_width), params={"hold": [share, 0, 0, 0]})

    def advise(params, features):
        return features[:4] * 0 + params["hold"][0]

    mine = {"name": "mine", "code": prepare, "advise": advise, "uses": ["source", "ppr"]}
    with pytest.raises(InputError, match=r"baseline\.options\.shares is not a known key"):
        package.run(tmp_path, SHORT | {"baseline": mine, "baseline.options.shares": 2})
    for _ in range(2):
        results = package.run(
            tmp_path, SHORT | {"baseline.options.share": 0.5}, sweep={"baseline": ["tvitm", mine]}
        )
        assert results.trials.baseline.value_counts().to_dict() == {"tvitm": 2, "mine": 2}
    assert starts(tmp_path) == [1, 1]


def test_a_directory_of_the_first_release_is_not_resumed(tmp_path):
    out = shutil.copytree(Path(__file__).parents[1] / "results" / "released_sweep", tmp_path / "out")
    before = {path: path.stat().st_mtime_ns for path in out.rglob("*")}
    with pytest.raises(InputError, match=r"made by other code, tlanna 0\.1\.0"):
        package.run(out, SHORT)
    assert before == {path: path.stat().st_mtime_ns for path in out.rglob("*")}
