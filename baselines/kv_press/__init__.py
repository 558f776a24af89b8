"""The presses of NVIDIA's kvpress library, each a way to evict keys from the cache."""

from ..extras import require_extra

require_extra("kvpress", "kvpress", "torch", "transformers", "psutil")

from .system import KvPress  # noqa: E402

__all__ = ["KvPress"]
