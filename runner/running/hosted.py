"""One worker's system: built, called whether or not its methods are async, and closed once."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from ...core.errors import BenchError
from ..options import Settings, build, describe
from ..system import System

if TYPE_CHECKING:
    from anyio.from_thread import BlockingPortal


class Hosted:
    def __init__(self, factory: Callable[..., System], settings: Settings, name: str) -> None:
        self.system, self.name = build(factory, settings, name), name
        self._loop, self._is_closed = ExitStack(), False

    def __enter__(self) -> Self:
        if lacking := [method for method in ("reset", "read", "answer") if not self.has(method)]:
            error = BenchError(
                f"{self.name} has no {lacking[0]}(). A system has reset, read and answer."
            )
            self.__exit__(BenchError, error, None)
            raise error
        return self

    def __exit__(self, _kind: object, ended_by: BaseException | None, _trace: object) -> None:
        try:
            self.call("close")
        except Exception as error:  # A system may raise anything.
            if ended_by is None:
                message = f"{self.name}.close() failed: {describe(error)} The answers are kept."
                raise BenchError(message) from error
        finally:
            self._is_closed = True
            if portal := vars(self).get("_portal"):
                portal.call(portal.stop, True)  # Tasks that the system left running are cancelled.
            self._loop.close()

    def has(self, method: str) -> bool:
        return callable(getattr(self.system, method, None))

    def call(self, method: str, *arguments: object) -> Any:
        """None for an optional method that the system lacks."""
        if self._is_closed:  # After Ctrl-C, another worker's thread may still be playing.
            raise BenchError("The run has ended.")
        result = getattr(self.system, method)(*arguments) if self.has(method) else None
        if inspect.isgenerator(result) or inspect.isasyncgen(result):
            raise BenchError(f"{self.name}.{method}() yields, so its body never runs. Use return.")
        return self._portal.call(_awaited, result) if inspect.isawaitable(result) else result

    @cached_property
    def _portal(self) -> BlockingPortal:
        """An event loop in a thread of its own, since the caller's may run one: a notebook does."""
        from anyio.from_thread import start_blocking_portal

        return self._loop.enter_context(start_blocking_portal())


async def _awaited(result: Awaitable[object]) -> object:
    return await result
