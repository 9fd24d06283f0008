"""Mountain Car (Moore, 1990), on one axis or on several (Taylor, Kuhlmann and Stone, 2008).

Planning imports it, so it takes JAX from the arrays that it is given.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic.dataclasses import dataclass

from tlanna.core.validation import CLOSED, count, number
from tlanna.domains import Episodic, Feature, Noise, Space, Units

AXES = "xyz"
LEFT_WALL, RIGHT_WALL, GOAL = -1.2, 0.6, 0.5
BOTTOM, START_SPREAD = -math.pi / 6, 0.005
TOP_SPEED, GRAVITY = 0.07, 0.0025
LONGEST_EPISODE = 4000

POSITION, VELOCITY = 0, 1  # groups of features
COAST, BACKWARD, FORWARD = 0, 1, 2  # groups of actions

UNITS = Units("Mountain Car", steps_per_score=-1, task="{dimensions}D")


class Car(NamedTuple):
    position: Any  # (axes,)
    velocity: Any


@dataclass(frozen=True, config=CLOSED)
class MountainCar(Episodic):
    """A car must swing up a hill that is too steep for its engine, on every axis at once. A step pays −1.

    Features: the position on each axis, then the velocity on each. Actions: coast, then backward and forward
    on each axis.
    """

    dimensions: Annotated[int, count(2, len(AXES) + 1)]  # the height counts as one
    power: Annotated[float, number(0.0001, 0.01)] = 0.001  # what a push adds to the velocity
    tiles: Annotated[int, count(1, 1000)] = 8  # that span a feature's range

    def __str__(self) -> str:
        return f"{self.dimensions}D/{self.power:g}"

    @property
    def axes(self) -> str:
        return AXES[: self.dimensions - 1]

    @property
    def space(self) -> Space:
        measures = (
            ("position", POSITION, LEFT_WALL, RIGHT_WALL),
            ("velocity", VELOCITY, -TOP_SPEED, TOP_SPEED),
        )
        features = tuple(
            Feature(f"{axis}_{measure}", group, (high - low) / self.tiles, high, low, subject=axis)
            for measure, group, low, high in measures
            for axis in self.axes
        )
        return Space(
            features,
            action_groups=(COAST, *(BACKWARD, FORWARD) * len(self.axes)),
            action_subjects=(None, *(axis for axis in self.axes for _ in (BACKWARD, FORWARD))),
        )

    @property
    def units(self) -> Units:
        return UNITS

    @property
    def shortest_episode(self) -> float:
        return (GOAL - BOTTOM - START_SPREAD) / TOP_SPEED

    @property
    def longest_episode(self) -> int:
        return LONGEST_EPISODE

    def start(self, noise: Noise) -> Car:
        at_rest = np.zeros(len(self.axes), np.float32)
        return Car(BOTTOM + noise.uniform(-START_SPREAD, START_SPREAD) + at_rest, at_rest)

    def observe(self, state: Car) -> Any:
        return state.position.__array_namespace__().concatenate(state)

    def move(self, state: Car, action: Any, noise: Noise) -> tuple[Car, float, Any]:
        numpy = state.position.__array_namespace__()
        backward = 1 + 2 * np.arange(len(self.axes))  # each axis's first action
        push = numpy.where(
            action == backward, -self.power, numpy.where(action == backward + 1, self.power, 0)
        )
        velocity = (state.velocity + push - GRAVITY * numpy.cos(3 * state.position)).clip(
            -TOP_SPEED, TOP_SPEED
        )
        unwalled = state.position + velocity
        position = unwalled.clip(LEFT_WALL, RIGHT_WALL)
        velocity = numpy.where((unwalled <= LEFT_WALL) | (unwalled >= RIGHT_WALL), 0, velocity)
        return Car(position, velocity), -1.0, (position >= GOAL).all()
