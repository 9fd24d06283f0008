from dataclasses import dataclass, replace

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tlanna.core.domain import NOBODY
from tlanna.core.guide import Guidance, Guide
from tlanna.core.table import Table
from tlanna.engine import batch as batches
from tlanna.engine import stacking
from tlanna.engine.batch import Batch, Run
from tlanna.engine.loop import MOST_ENDS
from tlanna.engine.widths import Load, gpu_is_faster, gpu_lanes
from tlanna.errors import InputError
from tlanna.keepaway.domain import Game
from tlanna.learners.sarsa.learner import Sarsa
from tlanna.transfer.policy_reuse import PolicyReuse

LEARNS = Run((1,), Sarsa(0.125, epsilon=0.05, gamma=0.97))


def weighted(params, features):
    return params["scores"] + params["weight"] * features


REUSE = PolicyReuse(weighted)


def advising(scores, weight=0, phi_d=1):
    return np.float32(phi_d), {"scores": np.float32(scores), "weight": np.float32(weight)}


def preferring(action):
    return Table(np.broadcast_to(np.eye(3)[action][:, None], (1, 3, 3, 1)), np.ones(3))


def many(count=16, epsilon=0.0, alpha=0.0, **fields):
    return [Run((n,), Sarsa(alpha, epsilon=epsilon), **fields) for n in range(count)]


def logged(batch, calls=4):
    return jax.tree.map(lambda *rows: np.concatenate(rows), *(batch.advance() for _ in range(calls)))


def action_shares(log):
    return np.bincount(log.action[log.agent != NOBODY], minlength=3) / (log.agent != NOBODY).sum()


def at_stops(batch, read):
    return {lane: read(lane) for arrived in batch.play() for lane in arrived}


def test_the_learner_finds_the_safe_action(relay):
    batch = Batch(relay, many(alpha=0.125, epsilon=0.2), record=True)
    logged(batch, 40)
    assert action_shares(logged(batch))[1] > 0.5


def test_ties_are_broken_evenly_and_epsilon_explores_every_action(relay):
    assert action_shares(logged(Batch(relay, many(), record=True))) == pytest.approx([1 / 3] * 3, abs=0.015)
    greedy = Batch(relay, many(epsilon=0.3, start=preferring(2)), record=True)
    assert action_shares(logged(greedy)) == pytest.approx([0.1, 0.1, 0.8], abs=0.015)


def test_tied_advice_is_drawn_by_lot(relay):
    batch = Batch(relay, many(guide_params=advising([1, 0, 1])), REUSE, record=True)
    assert action_shares(logged(batch)) == pytest.approx([0.5, 0, 0.5], abs=0.015)


def test_phi_is_phi_d_to_the_k_in_episode_k_and_exploration_comes_first(relay):
    runs = many(1024, epsilon=0.3, start=preferring(2), guide_params=advising([0, 1, 0], phi_d=0.8))
    log = Batch(relay, runs, REUSE, lanes=1024, record=True).advance(250)
    for k in (1, 2, 3, 8):
        advised = log.action[(log.agent != NOBODY) & (log.episode == k - 1)] == 1
        assert advised.mean() == pytest.approx(0.1 + 0.7 * 0.8**k, abs=0.02)


def test_without_learning_every_episode_is_the_first_and_nothing_is_explored_or_learned(relay):
    params = advising([0, 1, 0], phi_d=0.8)
    runs = many(alpha=0.5, epsilon=0.3, start=preferring(2), guide_params=params, learning=False)
    batch = Batch(relay, runs, REUSE, record=True)
    before = batch.values(0).q
    assert action_shares(logged(batch)) == pytest.approx([0, 0.8, 0.2], abs=0.015)
    assert np.array_equal(batch.values(0).q, before)


@pytest.mark.parametrize("gpu", [False, True])
def test_each_lane_hears_its_own_guide_about_its_own_state(relay, as_on_a_gpu, gpu):
    domain = as_on_a_gpu(relay) if gpu else relay
    own = [advising([0, 0, 0], weight=1), advising([0, 0, 1]), None]
    runs = [Run((n,), Sarsa(0), preferring(0), params) for n, params in enumerate(own)]
    log = Batch(domain, runs, REUSE, lanes=3, record=True).advance(300)
    expected = np.stack([log.features[:, :, 0].argmax(axis=1), np.full(300, 2), np.zeros(300)], axis=1)
    assert (log.action == expected)[log.agent != NOBODY].all()


def test_a_run_does_not_depend_on_its_lane_its_neighbours_or_interruptions(relay):
    def results(batch):
        return at_stops(
            batch, lambda lane: (batch.episodes(lane), batch.values(lane).q, batch.snapshot(lane))
        )

    alone = results(Batch(relay, [replace(LEARNS, steps=3000)]))[0]
    neighbour = replace(LEARNS, seed=(2,), guide_params=advising([1, 0, 0], phi_d=0.99), steps=2000)
    snapshot = results(Batch(relay, [neighbour, replace(LEARNS, steps=1234)], REUSE))[1][2]
    resumed = replace(LEARNS, steps=3000, snapshot=snapshot)
    np.testing.assert_equal(results(Batch(relay, [neighbour, neighbour, resumed], REUSE))[2], alone)


def test_a_wide_batch_is_moved_in_blocks_and_resumes_in_any_lane(relay, as_on_a_gpu, monkeypatch):
    def snapshots(runs, lanes):
        batch = Batch(domain, runs, REUSE, lanes)
        return at_stops(batch, batch.snapshot)

    domain = as_on_a_gpu(relay)
    runs = [
        replace(LEARNS, seed=(n,), start=preferring(n % 3), guide_params=advising([n, 9, 0], phi_d=0.99))
        for n in range(37)
    ]
    whole = snapshots([replace(run, steps=12_000) for run in runs], 40)
    assert min(len(each["ends"]) for each in whole.values()) > MOST_ENDS
    monkeypatch.setattr(
        stacking, "BLOCK_BYTES", 7 * sum(each.nbytes for name, each in whole[0].items() if "learner" in name)
    )
    monkeypatch.setattr(stacking, "SMALL_BYTES", 8)
    halves = snapshots([replace(run, steps=1000 + n) for n, run in enumerate(runs)], 40)
    resumed = snapshots(
        [replace(run, steps=12_000, snapshot=halves[n]) for n, run in enumerate(runs)][::-1], 40
    )
    np.testing.assert_equal([resumed[36 - n] for n in range(37)], [whole[n] for n in range(37)])


def test_each_lane_stops_by_itself_and_may_go_on(relay):
    stops = [{"steps": 777}, {"episodes": 0}, {"episodes": 5}, {"episodes": 400}, {"steps": 1}]
    batch, found = Batch(relay, [replace(LEARNS, **stop) for stop in stops]), []
    for arrived in batch.play():
        for lane in arrived:
            found.append(
                (lane, batch.steps(lane) if "steps" in stops[lane] else len(batch.episodes(lane).steps))
            )
            if found[-1] == (2, 5):
                batch.go_on(2, episodes=9)
    assert found == [(1, 0), (4, 1), (2, 5), (2, 9), (0, 777), (3, 400)]


def test_numeric_settings_and_the_number_of_guides_compile_nothing(relay):
    traces = []

    class Counted(type(relay)):
        def step(self, state, action):
            traces.append(1)
            return super().step(state, action)

    other = Run(
        (7,), Sarsa(0.5, 0.001, 0.2, 0.9, True), preferring(1), advising([0, 1, 0]), False, episodes=3
    )
    for runs in ([replace(LEARNS, guide_params=advising([1, 0, 0]))], [other] * 9):
        batch = Batch(Counted(), runs, REUSE)
        batch.advance(10)
        batch.advance(20)
        assert len(traces) == 2  # a rehearsal, and the loop


def test_stopping_at_an_episode_includes_its_last_update_and_no_later_one(relay):
    stopped, stepped = Batch(relay, [replace(LEARNS, episodes=7)]), Batch(relay, [LEARNS])
    stopped.advance()
    stepped.advance(stopped.episodes(0).steps.sum() + 6)  # and the cycles that only began an episode
    assert not np.array_equal(stopped.values(0).q, stepped.values(0).q)
    stepped.advance(1)
    assert np.array_equal(stopped.values(0).q, stepped.values(0).q)


@dataclass(frozen=True)
class Meddler(Guide):
    def advise(self, params, state, features):
        return params["scores"]

    def step(self, params, state, situation, advice):
        return Guidance(state, params["action"], params["bonus"])


def meddling(scores=(0, 0, -np.inf), action=-1, bonus=0):
    params = {"scores": np.float32(scores), "action": np.int32(action), "bonus": np.float32(bonus)}
    return replace(LEARNS, guide_params=params, steps=500)


def test_a_fault_stops_its_lane_by_name_and_no_other(relay):
    huge = replace(meddling(), start=Table(np.full((1, 3, 3, 1), 1e9), np.ones(3)))
    runs = [huge, meddling(scores=[0, np.nan, 0]), meddling(action=3), meddling(bonus=np.inf), meddling()]
    batch = Batch(relay, runs, Meddler())
    found = at_stops(batch, lambda lane: (batch.failure(lane), batch.steps(lane)))
    causes = ["diverged", "advice is not a number", "action that does not exist", "bonus that is not finite"]
    for lane, cause in enumerate(causes):
        assert cause in found[lane][0]
        assert found[lane][1] < 20
    assert found[4] == ("", 500)


def test_a_bonus_reaches_the_learner_and_never_the_records(relay):
    batch = Batch(relay, [meddling(action=0), meddling(action=0, bonus=5)], Meddler())
    (plain, low), (shaped, high) = at_stops(batch, lambda n: (batch.episodes(n), batch.values(n).q)).values()
    np.testing.assert_equal(plain, shaped)
    assert high.sum() > 3 * low.sum() > 0


def test_a_domain_that_gives_nan_or_never_ends_is_named(relay, monkeypatch):
    @dataclass(frozen=True)
    class Broken(type(relay)):
        reward: float = 0

        def step(self, state, action):
            state, seen = super().step(state, action)
            never = jnp.zeros_like(seen.ended)
            return state, seen._replace(reward=seen.reward + self.reward, terminated=never, truncated=never)

    batch = Batch(Broken(reward=np.nan), [LEARNS])
    assert "not a number" in at_stops(batch, batch.failure)[0]
    monkeypatch.setattr(batches, "LONGEST_EPISODE", 100)
    with pytest.raises(InputError, match="has not ended after 100 steps"):
        list(Batch(Broken(), [replace(LEARNS, episodes=1)]).play())


def test_a_gpu_is_chosen_only_for_wide_work_and_its_width_follows_the_work():
    large = 2**36
    assert not gpu_is_faster([Load(50, 10**6, 2**20)], 2, large)
    assert not gpu_is_faster([Load(434, 10**6, 2**20)], 16, large)
    assert gpu_is_faster([Load(16_000, 10**6, 2**20)], 4, large)
    assert not gpu_is_faster([Load(16_000, 10**6, 2**26)], 4, memory=2**33)
    assert [gpu_lanes(runs, 2**20, large) for runs in (1, 600, 16_000, 40_000)] == [256, 768, 16_128, 20_224]


@given(st.integers(1, 10**5), st.integers(1, 2**27), st.integers(2**30, 2**38))
def test_a_gpus_batch_fits_its_memory(runs, bytes_each, memory):
    assert 0 < gpu_lanes(runs, bytes_each, memory) * bytes_each < memory


def test_the_largest_keepaway_fits_one_kernel_and_a_guide_beside_it_changes_no_bit():
    game, plain = Game(7, 6, 50), Run((1,), Sarsa(0.125, 0.3, 0.01, 0.99), steps=5000)
    guided = replace(plain, guide_params=(np.float32(1), np.eye(37, 7, dtype=np.float32)))
    pair = (
        Batch(game, [plain]),
        Batch(game, [plain, guided], PolicyReuse(lambda weights, state: state @ weights)),
    )
    alone, beside = (at_stops(batch, batch.snapshot)[0] for batch in pair)
    np.testing.assert_equal(alone, beside)


def test_skipping_guides_that_are_done_changes_nothing(relay):
    fading, lasting = (
        replace(LEARNS, guide_params=advising([1, 0, 0], phi_d=phi), steps=2000) for phi in (0.5, 1)
    )
    pair = Batch(relay, [fading], REUSE), Batch(relay, [fading, lasting], REUSE)
    alone, beside = (at_stops(batch, batch.snapshot)[0] for batch in pair)
    np.testing.assert_equal(alone, beside)
    assert alone[".guide"] == 0
