"""Domains in which one agent decides in every step. Imports no JAX."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, Any

from tlanna.core.domain import LONGEST_EPISODE, Domain, Task
from tlanna.core.noise import Noise
from tlanna.core.validation import count, validated
from tlanna.errors import InputError

if TYPE_CHECKING:
    from jax import Array


class Episodic(Domain):
    """The rules of one game, in JAX. Its state is any pytree of arrays that keep their shapes.

    The base class plays many games side by side, cuts episodes off, and starts the next.
    """

    @property
    @abstractmethod
    def longest_episode(self) -> int:
        """In steps. An episode that reaches it is truncated."""

    @abstractmethod
    def start(self, noise: Noise) -> Any:
        """The state in which an episode begins."""

    @abstractmethod
    def observe(self, state: Any) -> Array:
        """A number for each feature of the space."""

    @abstractmethod
    def move(self, state: Any, action: Array, noise: Noise) -> tuple[Any, Any, Any]:
        """The next state, the reward, and whether the episode has ended."""

    def check(self) -> None:
        super().check()
        if self.space.agents != 1:
            raise InputError("an Episodic domain has one agent: derive from Domain for more")
        validated(Annotated[int, count(1, LONGEST_EPISODE)], self.longest_episode, "longest_episode")  # type: ignore[arg-type]

    def task(self) -> Task:
        from tlanna.domains.games import Games

        return Games(self)
