import gymnasium
import gymnax
import jax
import numpy as np
import pytest

from tlanna import api
from tlanna.core.noise import Noise
from tlanna.domains.gymnax import Gymnax
from tlanna.engine.batch import Batch, Run
from tlanna.engine.rehearsal import rehearse_kernel, rehearse_task
from tlanna.errors import InputError
from tlanna.learners.fixed import Fixed

CONTINUOUS = "Pendulum-v1 MountainCarContinuous-v0 PointRobot-misc Reacher-misc Swimmer-misc"
REFUSED = {"MNISTBandit-bsuite": "downloads"} | dict.fromkeys(CONTINUOUS.split(), "has continuous actions")


@pytest.mark.parametrize("env", gymnax.registered_envs)
def test_every_environment_fits_or_is_refused_by_name(env):
    if env in REFUSED:
        with pytest.raises(InputError, match=f"{env} {REFUSED[env]}"):
            Gymnax(env).check()
        return
    domain = Gymnax(env)
    domain.check()
    kernel = Fixed().kernel(domain.space)
    state = jax.tree.map(np.atleast_1d, kernel.init(Fixed(), None, None))
    rehearse_task(domain.space, domain.task(), lanes=1)
    rehearse_kernel(domain.space, kernel, state, lanes=1)
    assert domain.space.actions == gymnax.make(env)[0].num_actions


def test_a_longer_pole_falls_as_gymnasiums():
    """gymnax itself would leave the product of the pole's mass and length as it was."""
    domain, env = (
        Gymnax("CartPole-v1", {"length": 1, "masspole": 0.5}),
        gymnasium.make("CartPole-v1").unwrapped,
    )
    env.reset()
    env.length, env.masspole, env.total_mass, env.polemass_length = 1, 0.5, 1.5, 0.5
    noise, ended = Noise(np.uint32(0)), False
    state = domain.start(noise)
    env.state = np.array(domain.observe(state))
    while not ended:
        state, reward, ended = domain.move(state, 1, noise)
        features, *rest = env.step(1)[:3]
        assert np.array(domain.observe(state)) == pytest.approx(features, abs=1e-5)
        assert [reward, ended] == rest


def test_the_time_limit_truncates():
    batch = Batch(Gymnax("CartPole-v1", {"max_steps_in_episode": 15}), [Run((0,), Fixed(), episodes=50)])
    [episodes] = [batch.episodes(lane) for lanes in batch.play() for lane in lanes]
    assert set(episodes.steps[episodes.truncated]) == {15} == {episodes.steps.max()}
    assert 0 < episodes.truncated.sum() < 50
    assert np.array_equal(episodes.returns, episodes.steps)


def test_the_constructor_takes_its_own_parameters():
    assert len(Gymnax("Catch-bsuite", {"rows": 4, "columns": 3.0}).space.features) == 12


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"target.env": "Cartpole"}, "target: env must be one of CartPole-v1, "),
        ({"source.params.lenght": 1}, "source: params.lenght is none of CartPole-v1's: .*length"),
        ({"target.params.length": "long"}, "target: params.length must be a number"),
        ({"target.params.max_steps_in_episode": 0}, "longest_episode must be a whole number from 1"),
        ({"target.bounds": None}, r"finite bounds, and observation\[1\] is unbounded"),
        ({"target.bounds": [[0, 1]]}, "bounds must be null, or 4 pairs"),
        ({"target.bounds": [[1, 0]] * 4}, r"observation\[0\] must have low < high"),
        ({"target.env": "Breakout-MinAtar"}, "more than .* weights: set learner.joint=false"),
        ({"target.env": "Acrobot-v1", "target.params.available_torque": [1]}, "must be 3 numbers"),
        ({"target.env": "FrozenLake-misc", "target.params.map_name": "5x5"}, "FrozenLake-misc refuses"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_work(tmp_path, settings, cause):
    with pytest.raises(InputError, match=cause):
        api.run(tmp_path, {"domain": "gymnax", "baseline": "tvitm", **settings})
