"""The order of work, with a pool that does none of it."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from tlanna.api import job_config
from tlanna.experiment import execute
from tlanna.experiment.plan import plan
from tlanna.experiment.prepared import Label
from tlanna.experiment.waiting import Waiting
from tlanna.sweep.pool import Outcome
from tlanna.sweep.status import Failure

QUICK = [{"baseline": name} for name in ("no_transfer", "tvitm", "tl_lmvm")] + [
    {"mapping": "group"},
    {"mapping": "full"},
]


class IdlePool:
    """Ends calls in the order in which they came."""

    def __init__(self, size):
        self.size, self.calls = size, []
        self.add = self.calls.append

    def run(self, calls, title, expected):
        for call in self.calls:
            rule = call.function.endswith("prepare") and call.arguments[0].method.rule
            yield Outcome(
                call, Label(rule.name if rule else None, {}, 0) if call.function.endswith("prepare") else None
            )


@pytest.mark.parametrize("workers", [2, 64])
def test_fifty_trials_make_four_batches_and_those_that_need_nothing_start_first(
    tmp_path, monkeypatch, workers
):
    done = []
    monkeypatch.setattr(execute, "mark_done", lambda directory, job: done.append(job))
    steps, pool = [plan(job_config(each), tmp_path) for each in QUICK], IdlePool(workers)
    execution = execute._Execution(tmp_path, pool)
    execution.add([(step.job, step.setting) for step in steps], set())
    execution.run(pool, "", lambda _: 16)
    kinds = [call.function.partition(":")[2] for call in pool.calls]
    assert kinds[:3] == ["warm_up", "learn_sources", "run_trials"]
    assert [kinds.count(kind) for kind in ("learn_sources", "prepare", "run_trials")] == [1, 40, 4]
    assert len(done) == 5


def test_a_waiter_hears_of_the_last_success_or_the_first_failure():
    waiting, heard = Waiting(), SimpleNamespace(ab=[], bc=[], none=[])
    a, b, c = map(Path, "abc")
    for path in (a, b, c):
        waiting.expect(path)
    for paths, own in (([a, b, b], heard.ab), ([b, c], heard.bc), ([Path("there")], heard.none)):
        waiting.when(paths, lambda own=own: own.append("ready"), own.append)
    waiting.settle(c, Failure("lost"))
    waiting.settle(a)
    assert vars(heard) == {"ab": [], "bc": [Failure("lost")], "none": ["ready"]}
    waiting.settle(b)
    assert vars(heard) == {"ab": ["ready"], "bc": [Failure("lost")], "none": ["ready"]}
