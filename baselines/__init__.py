"""The shipped systems. Each is imported only when it is run."""

from __future__ import annotations

from collections.abc import Callable

from ..core.errors import BenchError
from ..runner.hosted import import_class
from ..runner.system import System
from .memories.embedding import Embedder
from .memories.passages import passages_of

__all__ = ["Embedder", "find_system", "passages_of"]

SYSTEMS = {
    "shortcut": "shortcut:Shortcut",
    "floor": "floor:Floor",
    "bm25": "memories.bm25:Bm25",
    "text-ivf": "memories.text_ivf:TextIvf",
    "kv-ivf": "kv_ivf:KvIvf",
    "kvpress": "kv_press:KvPress",
    "chat": "chat:Chat",
    "scm": "memories.scm:SelfControlledMemory",
    "mem0": "memories.mem0:Mem0",
    "memory": "memories.own:MemorySystem",
}


def find_system(name: str) -> Callable[..., System]:
    """The class of a shipped system, or of `module:Class`."""
    if name in SYSTEMS:
        return import_class(f"{__name__}.{SYSTEMS[name]}")
    if ":" not in name:
        raise BenchError(f"No system {name!r}. Use {', '.join(SYSTEMS)}, or module:Class.")
    return import_class(name)
