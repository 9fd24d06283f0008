import math
from collections import Counter
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from tlanna.experiment.packing import Ready, may_start_early, pack


def trials(counts):
    setting = SimpleNamespace(steps=100)
    return [
        Ready(SimpleNamespace(setting=setting, job=job, number=number), guide)
        for job, (guide, count) in enumerate(counts)
        for number in range(count)
    ]


def test_guided_jobs_share_each_batch_and_plain_jobs_keep_together():
    def jobs(guide):
        return [Counter(each.trial.job for each in batch) for batch in pack(trials([(guide, 16)] * 2), 16)]

    assert jobs("network") == [{0: 8, 1: 8}] * 2
    assert jobs(None) == [{0: 16}, {1: 16}]


def test_the_quick_experiment_makes_four_batches_and_with_ten_more_trials_still_four():
    for plain in (30, 40):
        assert len(pack(trials([(None, plain), ("group", 10), ("full", 10)]), 16)) == 4
    assert may_start_early(trials([(None, 10)]), left=50, lanes=16)
    assert not may_start_early(trials([(None, 10)]), left=60, lanes=16)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.sampled_from([None, "small", "large"]), st.integers(1, 70)), max_size=12))
def test_every_trial_runs_once_beside_one_kind_of_guide_in_as_few_batches_as_can_be(counts):
    ready = trials(counts)
    batches = pack(ready, 16)
    assert sorted(id(each) for batch in batches for each in batch) == sorted(map(id, ready))
    assert all(
        0 < len(batch) <= 16 and len({each.guide for each in batch} - {None}) <= 1 for batch in batches
    )
    guided = sum(
        math.ceil(count / 16) for count in Counter(each.guide for each in ready if each.guide).values()
    )
    assert len(batches) == max(guided, math.ceil(len(ready) / 16))
