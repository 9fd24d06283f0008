"""What this process's JAX runs on."""

from typing import Any

from jax.extend.backend import get_default_device

WIDE_VECTORS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}  # a compiler option


def on_cpu() -> bool:
    return get_default_device().platform == "cpu"


def gpu_memory() -> int:
    return 0 if on_cpu() else get_default_device().memory_stats()["bytes_limit"]
