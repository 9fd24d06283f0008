import os
import subprocess
import sys
from pathlib import Path

import pytest

import tlanna
from tlanna.api import job_config
from tlanna.errors import InputError
from tlanna.experiment import devices, execute
from tlanna.experiment.devices import choose_device, jax_environment, xla_options
from tlanna.experiment.plan import plan


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setattr("tlanna.experiment.devices.user_cache_path", lambda _: tmp_path)
    monkeypatch.delenv("JAX_COMPILATION_CACHE_DIR")
    monkeypatch.setenv("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0")
    return Path(jax_environment()["JAX_COMPILATION_CACHE_DIR"])


def compute():
    code = "import jax; print(jax.jit(lambda x: x * 7)(6))"
    environment = {**os.environ, **jax_environment()}
    return subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)


def test_a_damaged_cache_entry_stops_nothing_and_a_half_written_one_is_replaced(own_cache):
    compute()
    [entry], [stamp] = own_cache.glob("*-cache"), own_cache.glob("*-atime")
    entry.write_bytes(entry.read_bytes()[:100])
    assert compute().stdout == "42\n"
    stamp.unlink()
    assert "Warning" not in compute().stderr
    assert entry.stat().st_size > 100


def test_the_users_own_settings_are_kept(monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "--xla_dump_to=dump")
    monkeypatch.setenv("JAX_COMPILATION_CACHE_DIR", "theirs")
    environment = jax_environment()
    assert environment["XLA_FLAGS"].split() == [xla_options(), "--xla_dump_to=dump"]
    assert "JAX_COMPILATION_CACHE_DIR" not in environment


@pytest.mark.parametrize(
    ("extensions", "paired"),
    [
        ({"baseline": ["X86_V2"], "found": ["X86_V3"], "not found": ["X86_V4"]}, True),
        ({"baseline": ["SSE", "SSE2"], "found": ["AVX", "AVX2"]}, True),
        ({"baseline": ["X86_V3"]}, True),
        ({"baseline": ["X86_V2"], "found": ["X86_V3", "X86_V4"]}, False),
        ({"baseline": ["SSE", "SSE2"], "found": ["AVX2", "AVX512F"]}, False),
        ({"baseline": ["NEON", "ASIMD"]}, False),
    ],
)
def test_vectors_are_paired_only_where_the_lanes_fill_two(monkeypatch, extensions, paired):
    monkeypatch.setattr("numpy.show_config", lambda _: {"SIMD Extensions": extensions})
    assert ("interleave=2" in xla_options()) == paired


def setting(device="auto", trials=10, **more):
    config = job_config({"baseline": "no_transfer", "device": device, "trials": trials, "workers": 2, **more})
    return plan(config, Path()).setting


def test_auto_takes_the_faster_device_and_keeps_to_a_directorys(monkeypatch):
    monkeypatch.setattr("tlanna.experiment.devices.gpu_memory", lambda: 2**35)
    assert [choose_device([setting(trials=trials)], None) for trials in (50, 16_000)] == ["cpu", "gpu"]
    for serial in ({"learner": "lspi"}, {"learner.lam": 0.9}):
        assert choose_device([setting(trials=16_000, **serial)], None) == "cpu"
    assert choose_device([setting(trials=16_000)], held="cpu") == "cpu"
    assert choose_device([setting()], held="gpu") == choose_device([setting("gpu")], None) == "gpu"


def test_a_gpu_build_of_jax_that_finds_no_gpu_uses_the_cores_or_says_so(monkeypatch):
    monkeypatch.setattr("tlanna.experiment.devices.entry_points", lambda group: ["cuda"])
    monkeypatch.setenv("JAX_PLATFORMS", "cpu")
    assert choose_device([setting(trials=16_000)], None) == "cpu"
    with pytest.raises(InputError, match="JAX finds no GPU"):
        choose_device([setting("gpu")], None)


def test_on_a_gpu_all_trials_wait_for_one_wide_batch_and_the_directory_keeps_to_it(tmp_path, monkeypatch):
    """The cores stand in for the GPU."""
    for module in (devices, execute):
        monkeypatch.setattr(module, "gpu_memory", lambda: 2**32)
    batches, learn = [], execute._Execution._learn

    def noting(self, trials, lanes):
        batches.append((len(trials), lanes))
        learn(self, trials, lanes)

    monkeypatch.setattr(execute._Execution, "_learn", noting)
    config = {"domain": "mountain_car", "target.dimensions": 2, "steps": 6000, "metrics.window": 1}
    config |= {"source.episodes": 2, "zero_shot_episodes": 0}
    for more in ({"device": "gpu", "trials": 9}, {"trials": 10}):
        trials = tlanna.run(tmp_path, config | more, sweep={"baseline": ["no_transfer", "tvitm"]}).trials
    assert batches == [(18, 256), (2, 256)]
    assert len(trials) == 20
    assert trials.episodes.min() > 0
