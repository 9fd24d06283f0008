"""Sort trials from any number of jobs into batches that share a compiled program. Imports no JAX."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tlanna.experiment.work import TargetTrial

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


class Ready(NamedTuple):
    trial: TargetTrial
    guide: str | None  # its code and the shapes of its parameters
    bytes: int = 0  # of its learner and its guide


def pack(ready: Sequence[Ready], lanes: int) -> list[list[Ready]]:
    """Batches for trials of one task and kernel, the fullest first.

    A batch has at most one kind of guide. Trials without any fill the lanes that are left.
    """
    by_guide = grouped(sorted(ready, key=_turn), lambda each: each.guide)
    plain = by_guide.pop(None, [])
    batches = [batch for members in by_guide.values() for batch in in_batches(members, lanes)]
    for batch in batches:
        if taken := min(lanes - len(batch), len(plain)):
            batch += plain[-taken:]
            del plain[-taken:]
    return sorted([*batches, *in_batches(plain, lanes)], key=len, reverse=True)


def _turn(ready: Ready) -> tuple[int, int]:
    """The longest go first, so that no worker is left with one at the end.

    Advice lasts longer in some jobs than in others, so their trials are dealt out over all batches.
    """
    return -ready.trial.setting.steps, ready.trial.number if ready.guide else 0


def may_start_early(batch: Sequence[Ready], left: int, lanes: int) -> bool:
    """Whether starting it now makes no more batches than waiting for all of the `left` trials would."""
    if len({each.guide for each in batch}) > 1 or (batch[0].guide and len(batch) < lanes):
        return False  # more trials with this guide may come
    return 1 + math.ceil((left - len(batch)) / lanes) <= math.ceil(left / lanes)


def in_batches(items: Sequence[Item], size: int) -> Iterator[list[Item]]:
    return (list(items[first : first + size]) for first in range(0, len(items), size))


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
