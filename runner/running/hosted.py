"""A system or a memory: it is built, called whether or not its methods are async, and closed."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

from ...core.errors import BenchError
from ..exits import exit_as_error
from ..options import Settings, build, describe
from ..stopwatch import untimed

if TYPE_CHECKING:
    from .event_loop import EventLoop


class Hosted:
    """A system that hosts a memory keeps that as its attribute `hosted`."""

    def __init__(
        self, factory: Callable[..., Any], settings: Settings, name: str, *, prefix: str = ""
    ) -> None:
        self.system, self.name = build(factory, settings, name, prefix), name
        self._loop: EventLoop | None = None
        self._making_the_loop = threading.Lock()
        self._interrupted_by: threading.Thread | None = None
        self._is_closed = False

    def __enter__(self) -> Self:
        self.require(("reset", "read", "answer"), "system")
        return self

    def __exit__(self, _kind: object, ended_by: BaseException | None, _trace: object) -> None:
        if isinstance(ended_by, KeyboardInterrupt | SystemExit):
            self.interrupt()
        try:
            self.close()
        except Exception as error:  # A system may raise anything.
            if ended_by is None:
                message = f"{self.name}.close() failed: {describe(error)} The answers are kept."
                raise BenchError(message) from error

    @property
    def inner(self) -> Hosted | None:
        inner = getattr(self.system, "__dict__", {}).get("hosted")
        return inner if isinstance(inner, Hosted) else None

    def require(self, methods: Sequence[str], noun: str) -> None:
        if lacking := [method for method in methods if not self.has(method)]:
            listed = f"{', '.join(methods[:-1])} and {methods[-1]}"
            advice = f"A {noun} has {listed}."
            if noun == "system" and self.has("add") and self.has("search"):
                advice += f" For a memory, give --system memory --set memory={self.name}."
            with suppress(Exception):
                self.close()
            raise BenchError(f"{self.name} has no {lacking[0]}(). {advice}")

    def has(self, method: str) -> bool:
        return callable(getattr(self.system, method, None))

    def call(self, method: str, *arguments: object, may_yield: bool = False) -> Any:
        """Returns None if the method is optional and the system lacks it."""
        if self._is_closed:  # After Ctrl-C, another worker's thread may still be playing.
            raise BenchError("The run has ended.")
        with exit_as_error():
            result = getattr(self.system, method)(*arguments) if self.has(method) else None
            if inspect.isasyncgen(result) or (inspect.isgenerator(result) and not may_yield):
                raise BenchError(
                    f"{self.name}.{method}() yields, so its body never runs. Use return."
                )
            return self._awaited(result) if inspect.isawaitable(result) else result

    def interrupt(self) -> None:
        """Cancel the async method that is running, if there is one. From now on, only this thread
        can begin another: one that a worker began could block the loop that `close` needs."""
        self._interrupted_by = threading.current_thread()
        for running in filter(None, [self._loop, self.inner]):
            running.interrupt()

    def close(self) -> None:
        try:
            self.call("close")
        finally:
            self._is_closed = True
            if self._loop:
                self._loop.close()

    def _awaited(self, result: Awaitable[Any]) -> Any:
        with self._making_the_loop:
            if self._loop is None:
                with untimed():
                    from .event_loop import EventLoop

                    self._loop = EventLoop()
        if self._loop.is_blocked():
            _discard(result)
            raise BenchError(f"An async method of {self.name} blocks its event loop.")
        return self._loop.result_of(self._unless_interrupted(result, threading.current_thread()))

    async def _unless_interrupted(self, result: Awaitable[Any], caller: threading.Thread) -> Any:
        if self._interrupted_by not in (None, caller):
            _discard(result)
            raise BenchError("The run has ended.")
        return await result


def _discard(result: Awaitable[Any]) -> None:
    if inspect.iscoroutine(result):
        result.close()  # Otherwise Python warns that it was never awaited.
