import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tlanna.core.lanes import in_turn
from tlanna.core.linking import fits, one_kernel

MATRIX = np.random.default_rng(0).random((80, 64), np.float32)
CASES = {
    "vector times matrix": (True, lambda x: x[0] @ x.T),
    "small sums": (True, lambda x: jax.nn.softmax(x[:5]).cumsum(axis=0) + x[:9].argmax()),
    "functions": (True, lambda x: jnp.tanh(x) ** x + jnp.log1p(x) + jnp.arctan2(jnp.sin(x), x % 0.3)),
    "gather": (True, lambda x: x[(x[:, 0] * 9).astype(int)]),
    "branch": (True, lambda x: jax.lax.cond(x[0, 0] > 0, jnp.exp, jnp.cos, x)),
    "matrix times matrix": (False, lambda x: x @ x.T),
    "large sum": (False, lambda x: x.sum(axis=0)),
    "sort in a branch": (False, lambda x: jax.lax.cond(x[0, 0] > 0, jnp.sort, jnp.cos, x)),
    "scatter": (False, lambda x: x.at[x[0].astype(int)].add(1)),
}


@pytest.mark.parametrize(("fitting", "function"), CASES.values(), ids=CASES)
def test_what_fits_is_linked_and_all_else_runs_as_it_is(fitting, function):
    assert fits(jax.make_jaxpr(function)(MATRIX).jaxpr) == fitting
    linked = one_kernel(lambda _, x, ignored: (function(x), x + 1))
    program = jax.jit(lambda x, ignored: linked(None, x, ignored))
    assert ("xla_cpu_small_call" in program.lower(MATRIX, MATRIX).as_text()) == fitting
    np.testing.assert_allclose(program(MATRIX, MATRIX)[0], function(jnp.array(MATRIX)), rtol=1e-5)


@jax.jit
def visited(wanted):
    def note(n, carry):
        return carry[0].at[carry[1]].set(n), carry[1] + 1

    return in_turn(wanted, note, (jnp.zeros(len(wanted), int), 0))


@settings(deadline=None, max_examples=40, derandomize=True)
@given(st.sampled_from([1, 16, 32, 70]).flatmap(lambda n: st.lists(st.booleans(), min_size=n, max_size=n)))
def test_in_turn_visits_the_wanted_in_order(wanted):
    order, count = visited(np.array(wanted))
    assert order[:count].tolist() == np.flatnonzero(wanted).tolist()
