"""The settings of `learner=lspi`. Imports no JAX."""

from collections.abc import Hashable
from typing import Annotated

from pydantic import StrictBool
from pydantic.dataclasses import dataclass

from tlanna.core.learner import Kernel, Learner
from tlanna.core.spaces import Space
from tlanna.core.table import Table
from tlanna.core.validation import CLOSED, Fraction, blaming, count, number
from tlanna.learners.lspi.roles import by_role
from tlanna.learners.lspi.splines import Splines

Smoothing = Annotated[float, number(0.001, 1e6)]  # the price of a slope between knots, in squared errors


@dataclass(frozen=True, config=CLOSED)
class Lspi(Learner):
    decisions: Annotated[int, count(16, 2**16)]  # between two fits
    gamma: Fraction
    lam: Fraction
    alpha: Fraction  # how far the weights move towards each fit
    memory: Fraction  # how much of the earlier rounds' equations each fit keeps
    temperature: Annotated[float, number(1e-6, 1e6)]  # of the softmax policy in the first round
    cooling: Annotated[float, number(0, 1e6)]  # after n fits it is 1 + cooling × n times lower
    smoothing: Smoothing
    joint: StrictBool = False  # a term spans all features of a subject, rather than one

    @property
    def learns(self) -> str:
        return Splines.kind if self.joint else Table.kind

    @property
    def suits_gpu(self) -> bool:
        return False  # it fits one lane at a time

    def kernel(self, space: Space) -> Kernel:
        from tlanna.learners.lspi.kernel import LspiKernel

        return LspiKernel(space, self.joint, self.decisions)

    def static_key(self) -> Hashable:
        return self.joint, self.decisions

    def state_bytes(self, space: Space) -> int:
        ties = by_role(space, self.joint)
        return 4 * ((len(ties.slots) * ties.points) ** 2 + self.decisions * (len(space.features) + 4))

    def check(self, space: Space) -> None:
        with blaming("lspi"):
            by_role(space, self.joint)
