"""The event loop on which one worker's async methods run."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

PATIENCE_S = 1
"""After Ctrl-C, a loop that does not respond for this long is blocked, and is left behind."""


class EventLoop:
    """The loop has a thread of its own, because the caller's thread may run one, as in a notebook.

    The thread is a daemon, so a method that blocks it cannot keep the process alive.
    """

    def __init__(self) -> None:
        self._loop, self._is_closing = asyncio.new_event_loop(), False
        self._latest_call: Future[Any] = Future()
        self._has_responded = threading.Event()
        self._deadline: float | None = None
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def result_of(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        call = self._latest_call = asyncio.run_coroutine_threadsafe(coroutine, self._loop)
        while not call.done():  # A wait with no end would miss a Ctrl-C that comes as it begins.
            with suppress(TimeoutError):
                call.exception(timeout=PATIENCE_S)
        return call.result()

    def interrupt(self) -> None:
        """Cancel the call in progress, and start to find out whether the loop is blocked."""
        if self._deadline is None:
            self._deadline = time.monotonic() + PATIENCE_S
            self._latest_call.cancel()
            self._loop.call_soon_threadsafe(self._has_responded.set)

    def is_blocked(self) -> bool:
        return self._deadline is not None and not self._has_responded.wait(self._patience_left())

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._stop)
        self._thread.join(self._patience_left())

    def _patience_left(self) -> float | None:
        return None if self._deadline is None else max(0, self._deadline - time.monotonic())

    def _stop(self) -> None:
        self._is_closing = True
        self._loop.stop()

    def _serve(self) -> None:
        # On its way out, the runner cancels the tasks that the system left running.
        with asyncio.Runner(loop_factory=lambda: self._loop):
            asyncio.set_event_loop(self._loop)
            while not self._is_closing:
                # A task that raises one of these stops the loop. Its caller still gets the error.
                with suppress(SystemExit, KeyboardInterrupt):
                    self._loop.run_forever()
