"""Trace one cycle of a task and a kernel, so that a mistake in a user's is named before the loop meets it."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp

from tlanna.core.domain import Observation, Task
from tlanna.core.learner import Choice, Kernel
from tlanna.core.shapes import check_like
from tlanna.core.spaces import Space
from tlanna.errors import InputError


def rehearse_task(space: Space, task: Task, lanes: int) -> None:
    _trace(lambda: _rehearse_task(task, _blank(space, lanes)[0]))


def rehearse_kernel(space: Space, kernel: Kernel, learner: Any, lanes: int) -> None:
    """`learner` is the kernel's state of all lanes."""
    _trace(lambda state: _rehearse_kernel(kernel, state, *_blank(space, lanes)), learner)


def _trace(function: Callable[..., None], *arguments: Any) -> None:
    try:
        jax.eval_shape(function, *arguments)
    except jax.errors.JAXTypeError as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if not Path(each.filename).is_relative_to(jax.__path__[0])][-1]
        raise InputError(
            f"{Path(own.filename).name}, line {own.lineno}: {own.name} is compiled, so Python cannot "
            "branch on its arrays, index with them or hand them to NumPy. Use jax.numpy, such as its `where`"
        ) from error


def _rehearse_task(task: Task, blank: Observation) -> None:
    name, lanes = type(task).__name__, len(blank.agent)
    state = _state_of(f"{name}.reset", task.reset(jnp.zeros((2, lanes), jnp.uint32)), blank)
    for path, leaf in jax.tree.leaves_with_path(state):
        if (shape := jnp.shape(leaf))[-1:] != (lanes,):
            part = f"{name}.reset: the state{jax.tree_util.keystr(path)}"
            raise InputError(f"{part} must have the {lanes} lanes as its last axis, not the shape {shape}")
    check_like(
        f"{name}.step: the state", _state_of(f"{name}.step", task.step(state, blank.agent), blank), state
    )


def _state_of(name: str, result: Any, blank: Observation) -> Any:
    if not isinstance(result, tuple) or len(result) != 2:
        raise InputError(f"{name} must return a state and an Observation")
    check_like(f"{name}: the observation", result[1], blank)
    return result[0]


def _rehearse_kernel(kernel: Kernel, state: Any, seen: Observation, choice: Choice) -> None:
    name, key = type(kernel).__name__, seen.agent.astype(jnp.uint32)
    check_like(f"{name}.act: the choice", kernel.act(state, seen, key, choice.explores), choice)
    check_like(f"{name}.update: the state", kernel.update(state, seen, choice, key), state)


def _blank(space: Space, lanes: int) -> tuple[Observation, Choice]:
    whole, real, flag = (jnp.zeros(lanes, kind) for kind in (jnp.int32, jnp.float32, bool))
    features, values = (
        jnp.zeros((rows, lanes), jnp.float32) for rows in (len(space.features), space.actions)
    )
    return Observation(features, whole, real, flag, flag, whole, whole), Choice(whole, values, flag)
