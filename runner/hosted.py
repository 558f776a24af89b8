"""A user's system or memory: importing, building, calling and closing it, async or not."""

from __future__ import annotations

import asyncio
import importlib
import inspect
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from contextvars import Context, copy_context
from pathlib import Path
from traceback import extract_tb, walk_tb
from typing import Any, Self, TypeVar

from ..core.errors import BenchError, cause_of
from ..core.secrets import mask
from .options import Settings, hidden_values

PATIENCE_S = 1
"""After Ctrl-C, a loop that does not respond for this long is blocked, and is left behind."""

T = TypeVar("T")


def import_class(name: str) -> Callable[..., Any]:
    """Import `module:Class`. The module may lie in the current folder."""
    module, _, attribute = name.partition(":")
    if not module.startswith("longturn.") and str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        with exit_as_error():
            return getattr(importlib.import_module(module), attribute)
    except BenchError:
        raise
    except Exception as error:  # The module is the user's, and may raise anything.
        raise BenchError(f"Cannot load {name}: {described_error(error)}") from error


def build(factory: Callable[..., T], settings: Settings, name: str, prefix: str = "") -> T:
    """Call `factory` with the options as keyword arguments. `--set` gives them after `prefix`."""
    mask(hidden_values(settings, prefix))
    signature = inspect.signature(factory)
    try:
        signature.bind(**settings)
    except TypeError as error:
        options = ", ".join(prefix + each for each in signature.parameters) or "none"
        message = f"{name}: {error}. Its options, for --set: {options}."
        if "api_key_env" in signature.parameters and "api_key" in settings:
            message += " Put a key in the environment variable that api_key_env names."
        if "request" in signature.parameters and not prefix:
            message += " For a field of the request: --set request.NAME=VALUE."
        if {"memory", "options"} <= signature.parameters.keys():
            message += " For an option of your class: --set options.NAME=VALUE."
        raise BenchError(message) from None
    try:
        with exit_as_error():
            return factory(**settings)
    except BenchError:
        raise
    except Exception as error:
        raise BenchError(f"{name} failed to start: {described_error(error)}") from error


def described_error(error: BaseException) -> str:
    """Word an error for a user, with the last line of the current folder's code that it passed."""
    frames = [frame for frame in extract_tb(error.__traceback__) if _is_users(frame.filename)]
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {cause_of(error)}{place}"


def _is_users(file: str) -> bool:
    return Path(file).parent == Path.cwd()


@contextmanager
def exit_as_error() -> Iterator[None]:
    """Turn `SystemExit` into an ordinary error, unless a signal's handler raised it."""
    try:
        yield
    except SystemExit as ending:
        handlers = [getattr(signal.getsignal(n), "__code__", None) for n in signal.valid_signals()]
        if any(frame.f_code in handlers for frame, _ in walk_tb(ending.__traceback__)):
            raise
        error = RuntimeError(f"it called sys.exit({ending.code!r})")
        raise error.with_traceback(ending.__traceback__) from None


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
                message = (
                    f"{self.name}.close() failed: {described_error(error)} The answers are kept."
                )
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

    def declared(self, name: str, default: T) -> T:
        """What the system's class declares, as `ModelOptions` does of its options."""
        return getattr(type(self.system), name, default)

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
            self._loop = self._loop or EventLoop()
        if self._loop.is_blocked():
            _discard(result)
            raise BenchError(f"An async method of {self.name} blocks its event loop.")
        guarded = self._unless_interrupted(result, threading.current_thread())
        return self._loop.result_of(guarded, if_never_begun=lambda: _discard(guarded, result))

    async def _unless_interrupted(self, result: Awaitable[Any], caller: threading.Thread) -> Any:
        if self._interrupted_by not in (None, caller):
            _discard(result)
            raise BenchError("The run has ended.")
        return await result


def _discard(*results: Awaitable[Any]) -> None:
    for result in filter(inspect.iscoroutine, results):
        result.close()  # Otherwise Python warns that it was never awaited.


class EventLoop:
    """Runs one worker's async methods, all in one task: what one enters, a later one may exit.

    The loop has a thread of its own, because the caller's thread may run one, as in a notebook.
    The thread is a daemon, so a method that blocks it cannot keep the process alive. A portal of
    anyio would give each call its own task, and would wait for a loop that is blocked.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._calls: asyncio.Queue[tuple[Awaitable[Any], Context, Future[Any]] | None]
        self._calls, self._latest_call = asyncio.Queue(), Future[Any]()
        self._has_responded = threading.Event()
        self._deadline: float | None = None
        self._task = self._loop.create_task(self._serve())
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def result_of(self, coroutine: Awaitable[Any], if_never_begun: Callable[[], None]) -> Any:
        call = self._latest_call = Future[Any]()
        call.add_done_callback(lambda _: call.cancelled() and if_never_begun())
        self._loop.call_soon_threadsafe(self._calls.put_nowait, (coroutine, copy_context(), call))
        while not call.done():  # A wait with no end would miss a Ctrl-C that comes as it begins.
            wait([call], PATIENCE_S)
        return call.result()

    def interrupt(self) -> None:
        """Cancel the call in progress, and start to find out whether the loop is blocked."""
        if self._deadline is None:
            self._deadline = time.monotonic() + PATIENCE_S
            self._latest_call.cancel()
            self._loop.call_soon_threadsafe(self._task.cancel)
            self._loop.call_soon_threadsafe(self._has_responded.set)

    def is_blocked(self) -> bool:
        return self._deadline is not None and not self._has_responded.wait(self._patience_left())

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._calls.put_nowait, None)
        self._thread.join(self._patience_left())

    def _patience_left(self) -> float | None:
        return None if self._deadline is None else max(0, self._deadline - time.monotonic())

    def _run(self) -> None:
        # On its way out, the runner cancels the tasks that the system left running.
        with asyncio.Runner(loop_factory=lambda: self._loop):
            while not self._task.done():
                with suppress(SystemExit, KeyboardInterrupt):  # One of those tasks may raise these.
                    self._loop.run_until_complete(self._task)

    async def _serve(self) -> None:
        while True:
            with suppress(asyncio.CancelledError):
                if (queued := await self._calls.get()) is None:
                    return
                await self._call(*queued)
            self._task.uncancel()

    async def _call(self, coroutine: Awaitable[Any], context: Context, call: Future[Any]) -> None:
        for variable, value in context.items():  # The caller's stopwatch is one of these.
            variable.set(value)
        try:
            if call.set_running_or_notify_cancel():
                call.set_result(await coroutine)
        except BaseException as error:
            is_cancelled = isinstance(error, asyncio.CancelledError)
            call.set_exception(RuntimeError("it was cancelled") if is_cancelled else error)
