"""The processes that run JAX: one on each core, or a single one for a GPU. Imports no JAX."""

import os
import platform
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from importlib.metadata import entry_points

import numpy as np
from platformdirs import user_cache_path

from tlanna.engine.widths import Load, gpu_is_faster
from tlanna.errors import InputError
from tlanna.experiment.packing import grouped
from tlanna.experiment.setting import Setting
from tlanna.sweep.pool import Call, Pool

CACHE_BYTES = 2**29
_BACKEND_OPTIONS = (
    # XLA compiles a loop that touches fewer bytes than this into one kernel, which suits the table updates.
    "xla_cpu_small_while_loop_byte_threshold=150000",
    # Unrolling would turn the loops over lanes into scalar code before they could be vectorised.
    "xla_cpu_disable_loop_unrolling=1",
)
# With AVX2 a batch's lanes fill two vectors, and a core waits less if it works on both together.
PAIRED_VECTORS = "-force-vector-interleave=2"
_AVX2, _AVX512 = {"AVX2", "X86_V3"}, {"AVX512F", "X86_V4"}  # as NumPy's releases name them


def jax_environment() -> dict[str, str]:
    """Settings for a process that has yet to import JAX. The user's own take precedence."""
    ours = {
        **({} if "JAX_COMPILATION_CACHE_DIR" in os.environ else _own_cache()),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0.1",
        "JAX_TRACEBACK_IN_LOCATIONS_LIMIT": "0",  # they only slow down compiling
        "JAX_CPU_ENABLE_ASYNC_DISPATCH": "0",
        # The tables are read at random; huge pages spare most of the address translation.
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    }
    chosen = {name: os.environ.get(name, value) for name, value in ours.items()}
    flags = dict.fromkeys([xla_options(), *os.environ.get("XLA_FLAGS", "").split()])
    return {**chosen, "JAX_ENABLE_X64": "0", "XLA_FLAGS": " ".join(flags)}


def xla_options() -> str:
    simd = np.show_config("dicts")["SIMD Extensions"]
    extensions = {*simd.get("baseline", ()), *simd.get("found", ())}
    paired = [PAIRED_VECTORS] if extensions & _AVX2 and not extensions & _AVX512 else []
    return f"--xla_backend_extra_options={','.join([*_BACKEND_OPTIONS, *paired])}"


def _own_cache() -> dict[str, str]:
    # By host, since a cluster's nodes share a home directory but not a processor.
    folder = user_cache_path("tlanna") / platform.node()
    for entry in folder.glob("*-cache"):
        # JAX stamps an entry once it is written, and never replaces one that a kill or a full disk cut short.
        if not entry.with_name(entry.name.removesuffix("cache") + "atime").exists():
            with suppress(OSError):
                entry.unlink()
    # With a limit, JAX also locks the cache against parallel writers.
    return {"JAX_COMPILATION_CACHE_DIR": str(folder), "JAX_COMPILATION_CACHE_MAX_SIZE": str(CACHE_BYTES)}


def cpu_pool(workers: int | None = None) -> Pool:
    """Also for narrow work beside a GPU, such as source runs and samples."""
    return Pool(environment={**jax_environment(), "JAX_PLATFORMS": "cpu"}, workers=workers)


def gpu_pool() -> Pool:
    environment = jax_environment()
    # Kernels that are chosen by timing them would round differently from run to run.
    environment["XLA_FLAGS"] += " --xla_gpu_autotune_level=0"
    return Pool(pinned=False, environment={**environment, "JAX_DEFAULT_MATMUL_PRECISION": "highest"})


def choose_device(settings: Sequence[Setting], held: str | None) -> str:
    """`held` is the device of a directory's earlier results, to which `auto` keeps."""
    if len(asked := {setting.device for setting in settings}) > 1:
        raise InputError("device takes one value: results of two devices do not share a directory")
    [device] = asked
    if device == "auto":
        device = held or ("gpu" if _gpu_pays(settings) else "cpu")
    if device == "gpu" and not gpu_memory():
        raise InputError("device=gpu: JAX finds no GPU here. It needs JAX's CUDA build, such as jax[cuda12]")
    return device


def _gpu_pays(settings: Sequence[Setting]) -> bool:
    alike = grouped(settings, lambda setting: (setting.batch_key, setting.steps, setting.state_bytes))
    loads = [Load(sum(each.trials for each in own), *key[1:]) for key, own in alike.items()]
    is_faster = partial(gpu_is_faster, loads, cpu_pool(settings[0].workers).size)
    # Looking for a GPU takes seconds, so first see whether the largest would pay.
    promising = all(each.suits_gpu for each in settings) and is_faster(sys.maxsize)
    return promising and gpu_memory() > 0 and is_faster(gpu_memory())


@cache
def gpu_memory() -> int:
    """The bytes that JAX may use on its GPU; 0 without one."""
    if not entry_points(group="jax_plugins"):
        return 0
    with gpu_pool() as pool:
        [found] = pool.run([Call("tlanna.core.device:gpu_memory")], "Looking for a GPU")
    return found.value or 0
