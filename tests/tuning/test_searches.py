"""Whole searches. Most play no game: a stand-in writes episodes whose durations follow from the settings."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tlanna
from tlanna import api
from tlanna.errors import InputError
from tlanna.experiment.records import TrialRecord
from tlanna.experiment.work import Stream, trials_of
from tlanna.results import load
from tlanna.sweep.manifest import read_manifest
from tlanna.sweep.status import Failure, mark_done, mark_failed
from tlanna.sweep.study import unfinished

pytestmark = pytest.mark.usefixtures("one_worker")

DOCS = Path(__file__).parents[2] / "docs"
SHORT = {"trials": 3, "hours": 0.1, "metrics.window": 5}
ALPHAS = {"tune.space": {"learner.alpha": [0.1, 0.2, 0.3]}, "tune.objective": "final", "tune.trials": 2}
METHODS = {"baseline": ["no_transfer", "tvitm"]}
BEST = {"no_transfer": 0.3, "tvitm": 0.1}


class World:
    """Episodes last 8 s at a method's best step size, and 1 s less for each 0.1 away from it."""

    def __init__(self):
        self.played, self.best, self.fails, self.stops = [], dict(BEST), lambda key: False, lambda key: False

    def carry_out(self, study, directory, steps):
        for step in unfinished(study, directory, steps):
            key = step.job.key
            if self.stops(key):
                raise KeyboardInterrupt
            self.played.append(step)
            if self.fails(key):
                mark_failed(directory, step.job, Failure("the learner diverged"))
                continue
            cycles = 80 - round(100 * abs(key["learner.alpha"] - self.best.get(key["baseline"], 0)))
            for trial in trials_of(directory, step.job, step.setting):
                own = cycles + 10 * ("tuning" in key) + trial.number  # the tuning seeds are lucky
                lengths = np.full(step.setting.steps // own, own, np.int32)
                episodes = lengths, lengths.astype(np.float32), np.zeros(len(lengths), np.int8)
                TrialRecord(*episodes, step.setting.steps).save(trial.record)
            reports = "[" + ",".join(["{}"] * step.setting.trials) + "]"
            (step.job.directory(directory) / "training.json").write_text(reports)
            mark_done(directory, step.job)


@pytest.fixture
def world(monkeypatch):
    monkeypatch.setattr(api, "carry_out", (world := World()).carry_out)
    return world


@pytest.fixture
def tune(world, tmp_path):
    return lambda changes=(), sweep=METHODS: tlanna.run(
        tmp_path / "run", SHORT | ALPHAS | dict(changes), sweep=sweep
    )


def chosen(results):
    return dict(results.tables["tuning"].data[["baseline", "learner.alpha"]].to_numpy())


def test_only_the_winners_fresh_trials_count_and_they_are_paired(tune):
    results = tune()
    assert chosen(results) == BEST
    assert results.trials.final_s.tolist() == pytest.approx([8.0, 8.1, 8.2] * 2)
    assert results.jumpstart.jumpstart_s.tolist() == [0, 0]
    assert set(results.welch.test) == {"paired"}
    spread = results.tables["tuning"].data[["best", "median", "worst", "confirmed", "search_h"]]
    np.testing.assert_allclose(spread.astype(float), [[9.05, 8.05, 7.05, 8.1, 0.6]] * 2)
    assert results.tables["search"].data["learner.alpha"].tolist() == [0.3, 0.2, 0.1, 0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    "objective",
    [
        {"tune.objective": "jumpstart"},
        {"tune.objective": "time_to_threshold_h", "metrics.threshold": 8.5},  # only the best reaches it
        {"tune.objective": "time_to_threshold", "metrics.threshold": 50},  # none does
        {"tune.objective": "time_to_threshold", "metrics.threshold": 1},  # all are at the floor
    ],
)
def test_each_objective_has_its_direction_and_ties_go_to_the_greater_reward(tune, objective):
    assert chosen(tune(objective)) == BEST


def test_no_stream_of_the_search_is_one_of_any_seed(tune, world, tmp_path):
    tune(sweep={"baseline": ["tvitm"], "seed": [0, 1, int(Stream.TUNING)]})
    states = {True: set(), False: set()}
    for step in world.played:
        for trial in trials_of(tmp_path, step.job, step.setting):
            seeds = [each.seed(stream) for each in (trial, trial.preparation) for stream in list(Stream)[:-1]]
            # What counts is NumPy's state, for which (1, 2) and (1, 2, 0) are the same seed.
            states["tuning" in step.job.key] |= {
                tuple(np.random.SeedSequence((*seed, *lane)).generate_state(2))
                for seed in seeds
                for lane in ((), (1,))
            }
    assert states[True]
    assert states[True].isdisjoint(states[False])


@pytest.mark.parametrize("source", [{}, {"source.learner.alpha": 0.5}])
def test_candidates_share_their_preparations_and_winners_have_an_untuned_runs_sources(
    tune, world, tmp_path, source
):
    space = {"learner.alpha": [0.1, 0.2], "ppr.phi_d": [0.9, 0.99]}
    results = tune({"tune.space": space, **source}, {"baseline": ["relational", "tl_anna"]})
    assert results.tables["tuning"].data.candidates.tolist() == [4, 2]
    tlanna.run(tmp_path / "untuned", SHORT | source)
    *candidates, _, winner, untuned = (
        trials_of(tmp_path, step.job, step.setting)[0].preparation for step in world.played
    )
    assert len({each.path for each in candidates}) == 2
    fresh, plain, tried = (
        each.source_run(each.method.sources[0]) for each in (winner, untuned, candidates[-1])
    )
    assert fresh.folder == plain.folder != tried.folder
    assert tried.learner == plain.learner


def test_an_option_applies_only_to_the_method_that_has_it(tune):
    results = tune({"tune.space": {"baseline.options.psi": [0.5, 1]}}, {"baseline": ["relational", "prql"]})
    assert results.tables["tuning"].data.baseline.tolist() == ["prql"]
    assert results.jobs.baseline.tolist() == ["relational", "prql"]


def test_a_failing_candidate_loses_and_a_method_without_a_winner_fails_alone(tune, world, tmp_path):
    world.fails = lambda key: key["learner.alpha"] == 0.3
    results = tune()
    assert chosen(results) == {"no_transfer": 0.2, "tvitm": 0.1}
    assert "1 of 3 candidates failed" in results.problems[0]
    world.fails = lambda key: key["baseline"] == "tl_lmvm" or key["learner.alpha"] == 0.3
    with pytest.raises(RuntimeError, match="diverged"):
        tune(sweep={"baseline": ["no_transfer", "tvitm", "tl_lmvm"]})
    results = load(tmp_path / "run")
    assert results.jobs.state.tolist() == ["done", "done", "failed"]
    assert "every candidate failed" in results.jobs.cause[2]
    results.write(tmp_path / "run")


def test_it_resumes_and_extends(tune, world, tmp_path):
    world.stops = lambda key: key["baseline"] == "tvitm" and key["learner.alpha"] == 0.2
    with pytest.raises(KeyboardInterrupt):
        tune()
    partial = load(tmp_path / "run")
    assert partial.trials.empty
    assert "finished 1 of 3 candidates" in partial.problems[1]
    partial.write(tmp_path / "run")
    world.stops = lambda key: False
    assert chosen(tune()) == BEST
    assert len(world.played) == 2 * (3 + 1)
    assert len(tune({"trials": 4}).trials) == 2 * 4
    assert len(world.played) == 2 * (3 + 1) + 2


def test_a_larger_search_takes_all_methods_along_and_names_the_winner_that_it_replaces(tune, world, tmp_path):
    world.best["no_transfer"] = 0.4
    tune()
    larger = {"tune.space": {"learner.alpha": [0.1, 0.2, 0.3, 0.4]}}
    with pytest.raises(InputError, match="Name all of its methods"):
        tune(larger, {"baseline": ["tvitm"]})
    world.stops = lambda key: True
    with pytest.raises(KeyboardInterrupt):
        tune(larger)
    assert chosen(load(tmp_path / "run")) == BEST
    world.stops = lambda key: False
    results = tune(larger)
    assert set(results.trials["learner.alpha"]) == {0.4, 0.1}
    [problem] = results.problems
    assert re.search(r"alpha=0.3 won an earlier search.* final 7.1", problem)


def test_an_archive_rebuilds_the_search(tune, tmp_path):
    (results := tune()).archive(tmp_path / "all.zip")
    rebuilt = load(tmp_path / "all.zip")
    for name in ("summary", "tuning", "search"):
        pd.testing.assert_frame_equal(rebuilt.tables[name].data, results.tables[name].data)
    assert "sensitivity" in rebuilt.figures


def test_a_damaged_record_is_reported_and_written_again(tune, world, tmp_path):
    tune()
    (tmp_path / "run/tuning.json").write_text("[1]")
    assert "tuning.json is damaged" in load(tmp_path / "run").problems[0]
    world.stops = lambda key: True
    assert chosen(tune()) == BEST


@pytest.mark.parametrize(
    ("changes", "sweep", "message"),
    [
        ({"tune.space": {"learner.alpah": [0.1]}}, {}, "learner.alpah is not a known key"),
        ({"tune.space": {"baseline.options.x": [1]}}, {}, "baseline.options.x is not a known key"),
        ({"tune.space": {"learner.alpha": [0.1, 2]}}, {}, "learner.alpha must be a number from 0 to 1"),
        ({"tune.space": {"ppr.phi_d": [0.9]}}, {}, "none of these methods has ppr.phi_d"),
        ({"tune.objective": "speed"}, {}, "tune.objective must be one of"),
        ({"tune.objective": "zero_shot", "zero_shot_episodes": 0}, {}, "needs zero_shot_episodes"),
        ({"tune.space": None}, {}, "needs keys to tune"),
        ({"tune.budget": 3}, {}, "tune.budget is not a known key"),
        ({"learner.alpha": 0.5}, {}, "both given and tuned"),
        ({"source": "chain"}, {}, "a chain's source would change"),
        ({}, {"tune.candidates": [1, 2]}, "cannot be swept"),
        ({}, {"metrics.threshold": [8, 9]}, "cannot be swept while tuning"),
    ],
)
def test_a_bad_search_is_refused_before_any_work(tune, tmp_path, changes, sweep, message):
    with pytest.raises(InputError, match=message):
        tune(changes, METHODS | sweep)
    assert not (tmp_path / "run").exists()


def test_the_shipped_experiment_tunes_the_methods_of_quick_alike(world, tmp_path):
    tuned, quick = (tlanna.run(tmp_path / name, SHORT | {"experiment": name}) for name in ("tuned", "quick"))
    assert tuned.tables["summary"].shown.Method.tolist() == quick.tables["summary"].shown.Method.tolist()
    assert set(tuned.tables["tuning"].data.candidates) == {12}
    assert tuned.jumpstart.jumpstart_s.notna().all()


def test_the_manuals_experiment_searches_on_each_task(world, tmp_path):
    pages = (DOCS / "extending.md").read_text()
    files = re.findall(r"`(mine/baseline/timid\.\w+)`\n\n```\w+\n(.*?)```", pages, re.DOTALL)
    files += [
        (
            "mine/experiment/fair.yaml",
            re.search("```yaml\n(.*?)```", (DOCS / "tuning.md").read_text(), re.DOTALL)[1],
        )
    ]
    for name, text in files:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    results = tlanna.run(tmp_path / "run", SHORT | {"experiment": "fair"}, config_dir=tmp_path / "mine")
    assert results.tables["tuning"].data.candidates.tolist() == [8] * 6
    assert results.jumpstart.jumpstart_s.notna().sum() == 6
    assert len(results.figures["sensitivity"].axes) == 2 * 2


def test_a_real_winner_plays_the_episodes_of_an_untuned_run_with_its_values(tmp_path):
    common = {"domain": "mountain_car", "baseline": "tvitm", "steps": 6000, "metrics.window": 1, "trials": 2}
    common |= {"source.episodes": 2, "zero_shot_episodes": 0}
    search = {"tune": {"space": {"learner.alpha": [0.3, 0.4]}, "objective": "final", "trials": 1}}
    tuned = tlanna.run(tmp_path / "tuned", common | search)
    [winner] = (job for job in read_manifest(tmp_path / "tuned").jobs if "tuning" not in job.key)
    default = api.job_config(common)["learner"]["alpha"]
    values = {"learner.alpha": winner.key["learner.alpha"], "source.learner.alpha": default}
    plain = tlanna.run(tmp_path / "plain", common | values)
    assert tuned.episodes["return"].tolist() == plain.episodes["return"].tolist() != []
    assert tuned.tables["search"].data.objective.tolist() == ["final"] * 2
