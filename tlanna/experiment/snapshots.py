"""A lane's whole state on disk. Without it, a run gives the same results, from its beginning."""

from pathlib import Path

import numpy as np

from tlanna.core.files import arrays_if_whole, write_arrays
from tlanna.engine.batch import NO_LIMIT, SNAPSHOT_VERSION, Batch
from tlanna.engine.widths import speedup

# A run that ends sooner is played again on a core faster than its state is written and read.
FEWEST_STEPS = 2**17


def load_snapshot(
    path: Path, steps: int = NO_LIMIT, episodes: int = NO_LIMIT
) -> dict[str, np.ndarray] | None:
    """None unless it is whole, of our version, and not beyond the given stop."""
    arrays = arrays_if_whole(path)
    usable = arrays and arrays.get("version") == SNAPSHOT_VERSION
    return (
        arrays if arrays and usable and arrays["steps"] <= steps and arrays["episodes"] < episodes else None
    )


def save_snapshot(path: Path, batch: Batch, lane: int, stopped: bool) -> None:
    if not stopped or (batch.steps(lane) >= FEWEST_STEPS * speedup(batch.lanes) and not batch.failure(lane)):
        write_arrays(path, batch.snapshot(lane))
