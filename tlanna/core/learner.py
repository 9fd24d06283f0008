"""A learner: its settings, and the functions that the loop calls. Imports no JAX."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from tlanna.core.domain import Observation
from tlanna.core.spaces import Space
from tlanna.core.values import Values

if TYPE_CHECKING:
    from collections.abc import Hashable

    import numpy as np
    from jax import Array


class Choice(NamedTuple):
    """It counts only in the lanes where an agent decides, or where an episode was truncated."""

    action: Array  # int32 (lanes,)
    values: Array  # float32 (actions, lanes)
    explores: Array  # bool (lanes,): the action was drawn at random


class Kernel(ABC):
    """Learns in all lanes of a batch at once. Subclass it as a frozen dataclass of what is compiled in.

    Its state is a pytree that only it understands. Settings that are plain numbers belong in there, so that
    trials which differ in them share a batch.
    """

    lane_axes: ClassVar[Any] = 0  # where the loop stacks the trials' states, as `jax.vmap` takes it

    @abstractmethod
    def init(self, learner: Any, start: Values | None, random: np.random.Generator) -> Any:
        """One trial's state, in NumPy, from its `Learner` and the values that a method gave it."""

    @abstractmethod
    def act(self, state: Any, seen: Observation, key: Array, may_explore: Array) -> Choice:
        """`key`, uint32 (lanes,), is for `tlanna.core.noise`."""

    @abstractmethod
    def update(self, state: Any, seen: Observation, choice: Choice, key: Array) -> Any:
        """Called in every cycle, with the action that is played. Returns the next state.

        A lane that must not learn shows no decision and no end.
        """

    @abstractmethod
    def export(self, state: Any) -> Values:
        """From one trial's state, in NumPy."""


class Learner(ABC):
    """Subclass it as a frozen dataclass. Its fields are the keys under `learner`."""

    gamma: float  # the discount for each step

    @abstractmethod
    def kernel(self, space: Space) -> Kernel:
        """Only workers call this, so it may import JAX."""

    def static_key(self) -> Hashable:
        """Equal for learners whose kernels are equal. Their trials can share a batch."""
        return self

    def state_bytes(self, space: Space) -> int:
        """Roughly, for one trial. It bounds the width of a batch on a GPU."""
        return 2**20

    @property
    def suits_gpu(self) -> bool:
        """Otherwise many parts of a cycle must follow each other, and `device=auto` keeps to the CPU."""
        return True

    @property
    def learns(self) -> str | None:
        """The kind of the values that it exports, by which a method can refuse it as a source."""
        return None

    def starts_from(self, kind: str) -> bool:
        """Whether its kernel can take values of this kind."""
        return True

    def check_sizes(self, source: Values | Learner) -> None:  # noqa: B027
        """Refuse a start from these values, or this learner's, whose kind fits but whose sizes do not."""

    def check(self, space: Space) -> None:  # noqa: B027
        """Refuse a task that it cannot learn, before any work."""
