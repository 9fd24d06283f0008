"""Least-squares temporal differences on tied weights. In NumPy or JAX, whichever they are given."""

from typing import Any, NamedTuple

import numpy as np

from tlanna.learners.lspi.roles import Role, Slot, Ties
from tlanna.learners.lspi.splines import KNOTS

# What a slot pays for its squared values and, times `smoothing`, for its slopes and bends from knot to knot.
RIDGE, SLOPES, BENDS = 0.01, 1.0, 3.5
# Factors on that. The state's value is nearly free, and an action should depend little on bystanders.
COMMON, BYSTANDERS = 0.1, 50.0
REWEIGHINGS = 2
TRACE_DOUBLINGS = 5  # a trace reaches 2⁵ decisions back


class Transitions(NamedTuple):
    """A row for each decision. It leads to the next row."""

    basis: Any  # (decisions, terms, points)
    action: Any
    reward: Any  # discounted, until the next decision
    discount: Any  # of the next row's value: 0 after an episode's end
    known: Any  # bool: otherwise it was cut off, and says nothing


class Equations(NamedTuple):
    """`matrix @ weights = vector` at the policy's values."""

    matrix: Any
    vector: Any


def tied_basis(ties: Ties, basis: Any, policy: Any) -> Any:
    """(decisions, weights): its product with the weights is the value of `policy`, (decisions, actions)."""
    shares = (policy @ ties.shares.reshape(len(ties.shares), -1)).reshape(-1, *ties.shares.shape[1:])
    return (shares @ basis).reshape(len(basis), -1)


def lstd(ties: Ties, played: Transitions, policy: Any, lam: Any = None) -> Equations:
    """LSTD-Q (Lagoudakis and Parr, 2003) for `policy`, which may differ from the one that played.

    If it is the same, give `lam`. Errors are then weighed by traces, and for the actions' slots by how far
    the choice departed from the policy's average. So what the splines cannot express of a state's value does
    not leak into the differences between its actions.
    """
    numpy = policy.__array_namespace__()
    chosen = (played.action[:, None] == np.arange(policy.shape[1])).astype(np.float32)
    taken, expected = (tied_basis(ties, played.basis, each) for each in (chosen, policy))
    credit = taken
    if lam is not None:
        credit = taken - expected * np.repeat(ties.of_actions, ties.points)
        credit = traces(credit, numpy.roll(lam * played.discount * played.known, 1))
    credit = credit * played.known[:, None]
    step = taken - played.discount[:, None] * numpy.roll(expected, -1, axis=0)
    return Equations(credit.T @ step, played.reward @ credit)


def traces(rows: Any, decay: Any) -> Any:
    """Each row plus its `decay` times the trace of the row before. The first row's decay must be 0."""
    numpy = rows.__array_namespace__()
    for shift in 2 ** np.arange(TRACE_DOUBLINGS):
        rows = rows + decay[:, None] * numpy.roll(rows, shift, axis=0)
        decay = decay * numpy.roll(decay, shift)
    return rows


def solve(ties: Ties, equations: Equations, smoothing: Any) -> Any:
    """The weights, (slots, points). Actions' slots that matter little are flattened, as by a group lasso."""
    numpy = equations.vector.__array_namespace__()
    usual, roughness = np.array([_factor(slot) for slot in ties.slots], np.float32), _roughness(ties)
    ridged = equations.matrix + np.diag(np.repeat(RIDGE * usual, ties.points))

    def weights_under(factors: Any) -> Any:
        penalty = numpy.kron(numpy.diag(smoothing * usual * factors), roughness)
        return numpy.linalg.solve(ridged + penalty, equations.vector).reshape(-1, ties.points)

    weights = weights_under(1)
    for _ in range(REWEIGHINGS):
        strength = numpy.sqrt(abs(((weights @ roughness) * weights).sum(axis=1)))
        mean = strength[ties.of_actions].mean() + 1e-12
        weights = weights_under(numpy.where(ties.of_actions, mean / (strength + mean / 20), 1))
    return weights


def _factor(slot: Slot) -> float:
    return COMMON if slot.action is None else BYSTANDERS if slot.role is Role.REST else 1


def _roughness(ties: Ties) -> np.ndarray:
    """The penalty on one slot's slopes and bends, along each of its features."""
    same, axes = np.eye(KNOTS), ties.terms.shape[1]
    slopes, bends = (np.diff(same, order, axis=0) for order in (1, 2))
    along = SLOPES * slopes.T @ slopes + BENDS * bends.T @ bends
    each = [
        np.kron(np.kron(np.eye(KNOTS**axis), along), np.eye(KNOTS ** (axes - 1 - axis)))
        for axis in range(axes)
    ]
    return np.array(each, np.float32).sum(axis=0)
