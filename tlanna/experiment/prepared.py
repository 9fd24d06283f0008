"""What a method prepared, as it is kept in a run's directory. Imports no JAX."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tlanna.core.files import arrays_if_whole, read_arrays, write_arrays
from tlanna.core.method import Transfer
from tlanna.core.values import from_arrays, to_arrays


class Label(NamedTuple):
    """What planning needs to know of a preparation, without its method's code."""

    shapes: str | None  # of the guide's parameters; trials whose guides agree in them can share a batch
    report: dict[str, Any]
    guide_bytes: int


@dataclass(frozen=True)
class Prepared:
    transfer: Transfer
    source_steps: int = 0
    sample_steps: int = 0

    def save(self, path: Path) -> None:
        layout, arrays = to_arrays({"table": self.transfer.table, "params": self.transfer.params})
        own, params = to_arrays(self.transfer.params)
        shapes = own and str([own, [(array.shape, str(array.dtype)) for array in params.values()]])
        steps = {"source_steps": self.source_steps, "sample_steps": self.sample_steps}
        about = {"layout": layout, "steps": steps, "shapes": shapes, "report": dict(self.transfer.report)}
        text = json.dumps(about, default=lambda value: np.asarray(value).tolist())
        write_arrays(path, {"about": text, **arrays})

    @classmethod
    def load(cls, path: Path) -> "Prepared":
        arrays = read_arrays(path)
        about = json.loads(arrays["about"].item())
        return cls(Transfer(**from_arrays(about["layout"], arrays), report=about["report"]), **about["steps"])


def label_if_whole(path: Path) -> Label | None:
    if (arrays := arrays_if_whole(path)) is None:
        return None
    about = json.loads(arrays["about"].item())
    size = sum(array.nbytes for name, array in arrays.items() if name.startswith("params"))
    return Label(about["shapes"], about["report"], size)
