"""The shipped systems. Each is imported only when it is run."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import BenchError
from ..runner.options import import_class
from ..runner.system import System
from .embedding import Embedder
from .extraction import quoted_answer
from .memory import Memory
from .passages import passages_of

__all__ = ["SYSTEMS", "Embedder", "Memory", "find_system", "passages_of", "quoted_answer"]

SYSTEMS = {
    "shortcut": "shortcut:Shortcut",
    "floor": "floor:Floor",
    "bm25": "bm25:Bm25",
    "text-ivf": "text_ivf:TextIvf",
    "kv-ivf": "kv_ivf:KvIvf",
    "kvpress": "kv_press:KvPress",
    "chat": "chat:Chat",
    "scm": "scm:SelfControlledMemory",
    "mem0": "mem0_memory:Mem0",
    "memory": "memory:MemorySystem",
}


def find_system(name: str) -> Callable[..., System]:
    """The class of a shipped system, or of `module:Class`."""
    if name in SYSTEMS:
        return import_class(f"{__name__}.{SYSTEMS[name]}")
    if ":" not in name:
        raise BenchError(f"No system {name!r}. Use {', '.join(SYSTEMS)}, or module:Class.")
    return import_class(name)
