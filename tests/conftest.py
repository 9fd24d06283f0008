import os
from pathlib import Path
from types import SimpleNamespace

import hypothesis
import pytest

from tlanna.core import plugins
from tlanna.experiment.devices import jax_environment

# Before JAX is imported, so that tests compile as the commands do.
os.environ.update(jax_environment())

hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def relay():
    return plugins.load(f"{Path(__file__).with_name('relay.py')}:Relay")()


@pytest.fixture
def as_on_a_gpu(monkeypatch):
    """From its call on, the wide ways are traced. It returns a twin of a domain, which is compiled anew."""

    def switch(domain):
        monkeypatch.setattr("tlanna.core.device.get_default_device", lambda: SimpleNamespace(platform="gpu"))
        return type("Wide", (type(domain),), {})(**vars(domain))

    return switch
