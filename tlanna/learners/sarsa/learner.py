"""Sarsa's settings. Imports no JAX."""

import math
from collections.abc import Hashable
from typing import Annotated

from pydantic import StrictBool
from pydantic.dataclasses import dataclass

from tlanna.core.learner import Kernel, Learner
from tlanna.core.spaces import Space
from tlanna.core.table import TILINGS, Table
from tlanna.core.validation import CLOSED, Fraction, count, number
from tlanna.errors import InputError
from tlanna.learners.sarsa.coding import Coding, JointCoding, SeparateCoding
from tlanna.learners.sarsa.joint_table import JointTable

SMALLEST_TRACE = 0.01
MOST_WEIGHTS = 2**24  # of one trial


@dataclass(frozen=True, config=CLOSED)
class Sarsa(Learner):
    alpha: Fraction
    lam: Annotated[float, number(0, 0.99)] = 0
    epsilon: Fraction = 0
    gamma: Fraction = 1
    shared: StrictBool = False  # one table for all agents
    joint: StrictBool = False  # each tiling spans all features, rather than one
    tilings: Annotated[int, count(1, 64)] = TILINGS

    def kernel(self, space: Space) -> Kernel:
        from tlanna.learners.sarsa.kernel import SarsaKernel

        return SarsaKernel(self._coding(space), trace_depth(self.lam))

    def static_key(self) -> Hashable:
        return self.joint, self.tilings, trace_depth(self.lam)

    def state_bytes(self, space: Space) -> int:
        return 4 * math.prod(self._coding(space).shape)

    @property
    def suits_gpu(self) -> bool:
        return trace_depth(self.lam) == 1  # each remembered decision takes a kernel of its own

    @property
    def learns(self) -> str:
        return JointTable.kind if self.joint else Table.kind

    def starts_from(self, kind: str) -> bool:
        return self.joint or kind == Table.kind

    def check(self, space: Space) -> None:
        for feature in space.features:
            if not math.isfinite(feature.high - feature.low):
                raise InputError(f"tile coding needs finite bounds, and {feature.name} is unbounded")
        if math.prod(self._coding(space).shape) > MOST_WEIGHTS:
            remedy = "set learner.joint=false" if self.joint else "use wider tiles"
            raise InputError(f"its tiles need more than {MOST_WEIGHTS:,} weights: {remedy}")

    def _coding(self, space: Space) -> Coding:
        return (JointCoding if self.joint else SeparateCoding)(space, self.tilings)


def trace_depth(lam: float) -> int:
    """How many decisions have a trace that is not yet dropped."""
    depth = 1
    while lam**depth >= SMALLEST_TRACE:
        depth += 1
    return depth
