import os
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest

from tlanna.core import plugins
from tlanna.experiment.devices import jax_environment
from tlanna.sweep.machine import CORES_VARIABLE, worker_cores

# Before JAX is imported, so that tests compile as the commands do.
os.environ.update(jax_environment())

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def relay():
    return plugins.load(f"{Path(__file__).with_name('relay.py')}:Relay")()


@pytest.fixture(scope="module")
def one_worker(worker_id):
    """For runs whose subject is not their workers. Other tests fill the cores, and each worker compiles."""
    cores = sorted(worker_cores(os.cpu_count()))
    number = 0 if worker_id == "master" else int(worker_id.removeprefix("gw"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(CORES_VARIABLE, str(cores[number % len(cores)]))
        yield


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """From its call on, the wide ways are traced. It returns a twin of a domain, which is compiled anew."""

    def switch(domain):
        monkeypatch.setattr("tlanna.core.device.get_default_device", lambda: SimpleNamespace(platform="gpu"))
        return type("Wide", (type(domain),), {})(**vars(domain))

    return switch
