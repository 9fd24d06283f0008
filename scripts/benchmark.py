"""Time tlanna's kernels and commands on this machine, which should be otherwise idle.

python scripts/benchmark.py                      everything but the long cases
python scripts/benchmark.py learning quick       the cases whose names start so
python scripts/benchmark.py --server-rate 390    the real server's cycles per second here
python scripts/benchmark.py paper --keep DIR     and keep what the commands write
"""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import psutil

from tlanna.api import job_config
from tlanna.engine.widths import CPU_LANES
from tlanna.experiment.devices import PAIRED_VECTORS, cpu_pool, gpu_memory, gpu_pool
from tlanna.experiment.packing import in_batches
from tlanna.experiment.plan import plan
from tlanna.experiment.records import TRAINING_FILE
from tlanna.experiment.setting import Setting
from tlanna.keepaway.spec import UNITS
from tlanna.sweep.pool import Call


class Timing(NamedTuple):
    seconds: float
    compiling: float | None  # not part of `seconds`
    megabytes: float
    note: str = ""


@dataclass(frozen=True)
class Kernel:
    """Batches on every core, timed once they are compiled."""

    trials: int
    hours: float  # outside Keepaway, 36,000 steps each
    settings: Mapping[str, Any] = field(default_factory=dict)  # that name the target and the learner
    learning: bool = True  # otherwise the simulator alone, under random actions
    flags: str = ""  # for XLA
    on_gpu: bool = False  # as one batch

    def measure(self, folder: Path) -> Timing:
        setting = plan(job_config({"baseline": "no_transfer", **self.settings}), folder).setting
        if self.on_gpu and not gpu_memory():
            sys.exit("JAX finds no GPU here")
        with patch.dict(os.environ, XLA_FLAGS=self.flags), (gpu_pool if self.on_gpu else cpu_pool)() as pool:
            shares = [range(self.trials)[worker :: pool.size] for worker in range(pool.size)]
            lanes = self.trials if self.on_gpu else CPU_LANES
            work = setting, self.learning, UNITS.steps(self.hours), lanes
            calls = [Call(f"{__file__}:time_batches", (*work, [*in_batches(own, lanes)])) for own in shares]
            outcomes = list(pool.run(calls, "Timing"))
        for outcome in outcomes:
            if outcome.failure:
                sys.exit(outcome.failure.traceback)
        seconds, compiling, megabytes = zip(*(outcome.value for outcome in outcomes), strict=True)
        return Timing(max(seconds), max(compiling), sum(megabytes))


def time_batches(
    setting: Setting, learning: bool, steps: int, lanes: int, batches: list[list[int]]
) -> tuple[float, ...]:
    import jax

    jax.config.update("jax_enable_compilation_cache", False)
    play = (_learner if learning else _simulator)(setting, lanes)
    began = time.perf_counter()
    play([0], 1)
    compiled = time.perf_counter()
    for trials in batches:
        play(trials, steps)
    return time.perf_counter() - compiled, compiled - began, _own_peak()


def _learner(setting: Setting, lanes: int) -> Callable[[list[int], int], Any]:
    from tlanna.engine.batch import Batch, Run

    domain, learner = setting.target.build(), setting.learner.build()
    return lambda trials, steps: list(
        Batch(domain, [Run((n,), learner, steps=steps) for n in trials], lanes=lanes).play()
    )


def _simulator(setting: Setting, lanes: int) -> Callable[[list[int], int], Any]:
    import jax
    import jax.numpy as jnp

    from tlanna.core.device import WIDE_VECTORS
    from tlanna.core.noise import cycle_key, uniform

    game = setting.target.build().task()

    @partial(jax.jit, compiler_options=WIDE_VECTORS)
    def simulate(first: int, cycles: int) -> Any:
        seeds = (2 * first + jnp.arange(2 * lanes)).astype(jnp.uint32).reshape(2, -1)

        def step(cycle: jax.Array, carry: Any) -> Any:
            action = uniform(cycle_key(seeds[::-1], cycle), 0) * game.space.actions
            return game.step(carry[0], action.astype(jnp.int32))

        return jax.lax.fori_loop(0, cycles, step, game.reset(seeds))

    return lambda trials, cycles: jax.block_until_ready(simulate(trials[0], cycles))


@dataclass(frozen=True)
class Gym:
    """Random decisions through Gymnasium, in this process. No `games` means the single environment."""

    games: int
    decisions: int
    trials = hours = 0

    def measure(self, _: Path) -> Timing:
        import gymnasium

        name, began = "tlanna.gym:Keepaway-v0", time.perf_counter()
        env: Any = gymnasium.make_vec(name, self.games) if self.games else gymnasium.make(name)
        env.reset(seed=0)
        started, decided, random = time.perf_counter(), 0, np.random.default_rng(0)
        while decided < self.decisions:
            _, reward, ended, *_rest = env.step(random.integers(4, size=self.games or None))
            decided += int(np.count_nonzero(reward))  # a step that only restarts a game pays nothing
            if not self.games and ended:
                env.reset()
        seconds = time.perf_counter() - started
        return Timing(seconds, started - began, _own_peak(), f"{decided / seconds:,.0f} decisions/s")


def _own_peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


@dataclass(frozen=True)
class Command:
    """A whole process, from nothing. With `twice`, again with its compilations cached."""

    line: str
    trials: int = 0
    hours: float = 0
    twice: bool = True
    after: tuple[str, ...] = ()  # untimed commands whose results it reads
    writes_input: Callable[[Path], None] = lambda _: None
    status: int = 0

    def measure(self, folder: Path) -> Timing:
        self.writes_input(folder)
        for line in self.after:
            _run(line, folder, folder / "input")
        first, megabytes = _run(self.line, folder, folder / "first", self.status)
        note = "; ".join(_networks(folder / "first"))
        if not self.twice:
            return Timing(first, None, megabytes, note)
        second, _ = _run(self.line, folder, folder / "second", self.status)
        return Timing(second, first - second, megabytes, note)


def _run(line: str, folder: Path, out: Path, status: int = 0) -> tuple[float, float]:
    """Seconds, and the peak megabytes of all the command's processes together."""
    program, *words = line.split()
    arguments = [
        str(each) for word in words for each in (sorted(folder.glob(word)) if "*" in word else [word])
    ]
    if program not in ("tlanna-report", "tlanna-weights"):
        arguments += [f"hydra.run.dir={out}", f"hydra.sweep.dir={out}"]
    environment = {**os.environ, "JAX_COMPILATION_CACHE_DIR": str(folder / "cache")}
    command, peak = [str(Path(sys.executable).with_name(program)), *arguments], 0
    with (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                parent = psutil.Process(process.pid)
                peak = max(peak, sum(each.memory_info().rss for each in [parent, *parent.children(True)]))
                process.wait(0.2)
        seconds = time.perf_counter() - began
    if process.returncode != status:
        sys.exit((folder / "log").read_text())
    return seconds, peak / 2**20


def _networks(directory: Path) -> Iterator[str]:
    paths = list(directory.glob(f"jobs/*/{TRAINING_FILE}"))
    for report in (json.loads(path.read_text())[0] for path in paths if len(paths) == 1):
        if "validation_mse" in report:
            yield "training {seconds:.1f} s, validation error {validation_mse:.5f}".format(**report)


def _sweep(overrides: str, trials: int, hours: float, jobs: int = 1, twice: bool = True) -> Command:
    line = f"tlanna -m {overrides} trials={trials} hours={hours} metrics.window={min(1000, int(200 * hours))}"
    return Command(line, jobs * trials, hours, twice)


def _game(keepers: int, takers: int, side: float) -> dict[str, Any]:
    return {"target.keepers": keepers, "target.takers": takers, "target.field": side}


def _noisy_table(folder: Path) -> None:
    """5,000 rows of eight numbers, two of which decide the class. 1% of the classes are wrong."""
    random = np.random.default_rng(0)
    rows = random.integers(100, size=(5000, 8))
    chosen = ((rows[:, 0] > 30) & (rows[:, 1] < 60)) ^ (random.random(len(rows)) < 0.01)
    table = np.column_stack([rows, np.where(chosen, "yes", "no")])
    np.savetxt(folder / "table.csv", table, "%s", ",", header="a,b,c,d,e,f,g,h,chosen", comments="")


METHODS = {
    **{name: f"baseline={name}" for name in ("no_transfer", "tvitm", "tl_lmvm")},
    **{f"tl_anna_{name}": f"mapping={name}" for name in ("group", "full", "learned")},
    **{name: f"baseline={name}" for name in ("relational", "shaping", "prql", "teacher")},
    "lspi": "baseline=relational learner=lspi",
    "dqn": "baseline=no_transfer learner=dqn",
}
PLAIN = METHODS["no_transfer"]
TRAIN = _sweep(f"{PLAIN} save_checkpoints=true", 1, 100).line
EXPORT = "tlanna-weights export input/jobs/*/checkpoints/0.npz weights"
IMPORT = "tlanna-weights import weights/*.dat --keepers 4 --takers 3 --field 30 --out imported.npz"
CASES: dict[str, Kernel | Gym | Command] = {
    "simulation_4v3": Kernel(128, 10, learning=False),
    "simulation_7v6": Kernel(64, 3, _game(7, 6, 50), learning=False),
    "learning_4v3": Kernel(128, 30),
    "learning_avx2": Kernel(
        128, 30, flags=f"--xla_cpu_max_isa=AVX2 --xla_backend_extra_options={PAIRED_VECTORS}"
    ),
    "learning_3v2": Kernel(64, 10, _game(3, 2, 20)),
    "learning_6v4": Kernel(64, 10, _game(6, 4, 30)),
    "learning_7v6": Kernel(32, 10, _game(7, 6, 50)),
    "learning_lam0.9": Kernel(64, 10, {"learner.lam": 0.9}),
    **{
        f"mountain_car_{n}d": Kernel(64, 50, {"domain": "mountain_car", "target.dimensions": n})
        for n in (2, 3)
    },
    "lspi_4v3": Kernel(32, 10, {"learner": "lspi"}),
    "dqn_4v3": Kernel(32, 10, {"learner": "dqn"}),
    "dqn_cartpole": Kernel(32, 10, {"learner": "dqn", "domain": "gymnax"}),
    **{f"small_{name}": _sweep(overrides, 2, 1) for name, overrides in METHODS.items()},
    **{f"large_{name}": _sweep(overrides, 32, 30, twice=False) for name, overrides in METHODS.items()},
    "large_lam0.9": _sweep(f"{PLAIN} learner.lam=0.9", 32, 30, twice=False),
    "large_6v4": _sweep(f"{PLAIN} target.keepers=6 target.takers=4", 32, 30, twice=False),
    "sweep": _sweep("ppr.phi_d=0.99,0.995,0.997,0.998,0.999,0.9995,0.9999", 18, 30, jobs=7),
    "quick": Command("tlanna -m experiment=quick", 60, 30),
    "mountain_car_sweep": Command("tlanna -m experiment=mountain_car"),
    "cartpole_sweep": Command("tlanna -m experiment=cartpole"),
    "gym_single": Gym(0, 50_000),
    "gym_64": Gym(64, 500_000),
    "gym_1024": Gym(1024, 1_000_000),
    "gym_16384": Gym(16384, 1_000_000),
    "help": Command("tlanna --help", twice=False),
    "error": Command("tlanna ppr.phi_d=1.5", twice=False, status=1),
    "play_small": Command("tlanna-play episodes=5000"),
    "play_large": Command("tlanna-play episodes=100000 policy=handcoded"),
    "play_render": Command("tlanna-play policy=handcoded render=true"),
    "report_small": Command(
        "tlanna-report input", twice=False, after=(_sweep("experiment=paper", 2, 2).line,)
    ),
    "report_large": Command("tlanna-report input", twice=False, after=(_sweep(PLAIN, 2000, 1).line,)),
    "weights_export": Command(EXPORT, twice=False, after=(TRAIN,)),
    "weights_import": Command(IMPORT, twice=False, after=(TRAIN, EXPORT)),
    "gerl_small": Command("tlanna-gerl problem=playtennis", twice=False),
    "gerl_reuse": Command("tlanna-gerl -m experiment=reuse", twice=False),
    "gerl_table": Command(
        "tlanna-gerl problem=file problem.path=table.csv problem.target=chosen",
        twice=False,
        writes_input=_noisy_table,
    ),
    "traingdx_group": _sweep("ann.optimizer=traingdx", 1, 0.1, twice=False),
}
LONG_CASES: dict[str, Kernel | Gym | Command] = {
    "paper": Command("tlanna -m experiment=paper", 442, 30, twice=False),
    "controls": Command("tlanna -m experiment=controls", 260, 30, twice=False),
    "tuned": Command("tlanna -m experiment=tuned", twice=False),
    "scale_2000": _sweep(PLAIN, 2000, 1, twice=False),
    "scale_twenty_thousand": _sweep(PLAIN, 20_000, 1, twice=False),
    **{f"gpu_learning_{lanes}": Kernel(lanes, 3, on_gpu=True) for lanes in (256, 2048, 16_384, 32_768)},
    "gpu_sweep": _sweep(f"{PLAIN} device=gpu", 16_000, 30, twice=False),
    "traingdx_full": _sweep("ann.optimizer=traingdx mapping=full", 1, 0.1, twice=False),
}


def main() -> None:
    cases = CASES | LONG_CASES
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"cases: {', '.join(cases)}",
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("names", nargs="*")
    parser.add_argument("--server-rate", type=float, default=400, help="cycles per second (default: 400)")
    parser.add_argument("--keep", type=Path, help="a new folder for what the cases write")
    arguments = parser.parse_args()
    chosen = (
        [name for name in cases if name.startswith(tuple(arguments.names))] if arguments.names else [*CASES]
    )
    print(f"{'case':24}{'seconds':>9}{'compiling':>11}{'peak MB':>9}{'cycles/s':>12}{'× server':>10}")
    for name in chosen:
        case = cases[name]
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (arguments.keep or Path(scratch)).resolve() / name).mkdir(parents=True)
            timing = case.measure(folder)
        rate = case.trials * case.hours * UNITS.steps_per_time / timing.seconds
        compiling = "included" if timing.compiling is None else f"{timing.compiling:.1f}"
        rates = f"{rate:12,.0f}{rate / arguments.server_rate:10,.0f}" if rate else ""
        print(
            f"{name:24}{timing.seconds:9.1f}{compiling:>11}{timing.megabytes:9.0f}{rates}  {timing.note}",
            flush=True,
        )


if __name__ == "__main__":
    main()
