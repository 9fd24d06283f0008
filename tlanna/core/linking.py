"""On a CPU, XLA's many small kernels cost more to call than to run, unless they are linked into one."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.experimental.xla_metadata import set_xla_metadata
from jax.extend.core import Jaxpr, JaxprEqn, jaxprs_in_params

from tlanna.core.device import on_cpu

# XLA hands scatters, sorts, large sums and most products to libraries, which one kernel cannot call.
_PLAIN = frozenset(
    """
    abs add and atan2 bitcast_convert_type broadcast_in_dim ceil clamp closed_call concatenate cond
    convert_element_type copy cos custom_jvp_call div dynamic_slice dynamic_update_slice eq exp floor gather
    ge gt integer_pow iota is_finite jit le log log1p logistic lt max min mul ne neg not
    optimization_barrier or pad population_count pow rem reshape rev round rsqrt scan select_n shift_left
    shift_right_arithmetic shift_right_logical sign sin slice split sqrt square squeeze stack stop_gradient
    sub tanh tile transpose unstack while xla_metadata_value xor
    """.split()  # noqa: SIM905
)
_SUMS = frozenset(
    ("argmax", "argmin", "cumsum", "reduce_and", "reduce_max", "reduce_min", "reduce_or", "reduce_sum")
)
_LARGE_SUM = 4096  # elements


def one_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function whose first argument is hashable, as one kernel if all that it does fits.

    It must return several arrays: XLA would share out a single large one among threads, which cannot link.
    """
    # XLA aborts on a kernel that ignores an argument. The outer of two calls hands all of them on.
    return _as_call(_as_call(function))


def _as_call(function: Callable[..., Any]) -> Callable[..., Any]:
    compiled = jax.jit(function, static_argnums=0)

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        results = compiled(*arguments, **keywords)
        first, *rest = jax.tree.leaves(results)
        traced = isinstance(first, jax.core.Tracer)
        if traced and on_cpu() and fits(compiled.trace(*arguments, **keywords).jaxpr.jaxpr):
            first = set_xla_metadata(first, inlineable="false", xla_cpu_small_call="true")
        return jax.tree.unflatten(jax.tree.structure(results), [first, *rest])

    return call


def fits(jaxpr: Jaxpr) -> bool:
    return all(_is_inline(each) and all(map(fits, jaxprs_in_params(each.params))) for each in jaxpr.eqns)


def _is_inline(equation: JaxprEqn) -> bool:
    name = equation.primitive.name
    if name in _PLAIN:
        return True
    operands: list[Any] = [each.aval for each in equation.invars]
    if name == "dot_general":  # of a vector and a matrix
        shapes = [each.shape for each in operands]
        return sorted(map(len, shapes)) == [1, 2] and min(map(min, shapes)) > 1
    return name in _SUMS and operands[0].size < _LARGE_SUM
