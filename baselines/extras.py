"""What the systems with optional dependencies share."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path

from ..core.errors import BenchError


def require_extra(extra: str, *modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise BenchError(
            f"This system needs {', '.join(missing)}. "
            f"In the checkout, run: pip install -e '.[{extra}]'"
        )


def hub_revision(role: str, model: str, file: str) -> dict[str, str]:
    """`{role: commit}` for a file that came from the Hub, or nothing for a local folder."""
    from huggingface_hub import try_to_load_from_cache

    cached = None if Path(model).is_dir() else try_to_load_from_cache(model, file)
    return {role: Path(cached).parent.name} if isinstance(cached, str) else {}
