"""Keeping a `sys.exit` in a user's code from ending the run as if it had finished."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb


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
