"""How many lanes a batch has, and which device is faster. Imports no JAX, so that planning need not."""

import math
from collections.abc import Sequence
from typing import NamedTuple

CPU_LANES = 16
GPU_LANES = (256, 32_768)  # the fewest, in steps of which it grows, and the most
GPU_SHARE = 0.6  # of a GPU's memory, for the lanes' learners and guides

# Microseconds for a cycle of Sarsa in 4 vs 3, on a core and on an H200. Only their ratio matters.
_CPU_CYCLE = 5
_GPU_CYCLE, _GPU_CYCLE_PER_LANE = 80, 0.022


class Load(NamedTuple):
    """Runs that can share a batch."""

    runs: int
    steps: int
    bytes_each: int


def gpu_lanes(runs: int, bytes_each: int, memory: int) -> int:
    """For as few batches as fit, equally full. Few widths are ever compiled."""
    step, most = GPU_LANES
    fitting = min(most, max(1, int(GPU_SHARE * memory / bytes_each)))
    step = min(step, fitting)
    batches = math.ceil(runs / (fitting // step * step))
    return step * math.ceil(runs / batches / step)


def speedup(lanes: int) -> float:
    """How many times as many lanes' cycles a batch plays in a second as a core does, and at least 1."""
    return max(1, lanes / _gpu_cycle(lanes) * _CPU_CYCLE / CPU_LANES)


def gpu_is_faster(loads: Sequence[Load], workers: int, memory: int) -> bool:
    on_cpu = [steps * _CPU_CYCLE for runs, steps, _ in loads for _ in range(math.ceil(runs / CPU_LANES))]
    on_gpu = 0.0
    for runs, steps, bytes_each in loads:
        lanes = gpu_lanes(runs, bytes_each, memory)
        on_gpu += math.ceil(runs / lanes) * steps * _gpu_cycle(lanes)
    return on_gpu < max(*on_cpu, sum(on_cpu) / workers)


def _gpu_cycle(lanes: int) -> float:
    return _GPU_CYCLE + lanes * _GPU_CYCLE_PER_LANE
