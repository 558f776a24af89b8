"""Working through a stream of jobs side by side."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar

Job = TypeVar("Job")
Progress = Callable[[int, int], None]
"""A callback that is given how many steps are done, and how many there are."""


def side_by_side(jobs: Iterable[Job], workers: list[Callable[[Job], None]]) -> None:
    """Give each job to one worker.

    The first exception ends the work. It is raised here once the jobs in progress are done, since
    they may have been paid for.

    Jobs are drawn only as workers come free, since an episode can be large. On Ctrl-C this returns
    at once, which a thread pool would not.
    """
    remaining, turn, stop = iter(jobs), threading.Lock(), threading.Event()
    outcomes: queue.SimpleQueue[BaseException | None] = queue.SimpleQueue()

    def keep_working(work: Callable[[Job], None]) -> None:
        try:
            while not stop.is_set():
                with turn:
                    job = next(remaining, None)
                if job is None:
                    break
                work(job)
            outcomes.put(None)
        except BaseException as error:
            stop.set()
            outcomes.put(error)

    if len(workers) == 1:
        keep_working(workers[0])
    else:
        for work in workers:
            threading.Thread(target=keep_working, args=[work], daemon=True).start()
    try:
        errors: list[Exception] = []
        for _ in workers:
            outcome = _next_of(outcomes)
            if isinstance(outcome, Exception):
                errors.append(outcome)
            elif outcome:
                raise outcome
        if errors:
            raise errors[0]
    finally:
        stop.set()


def _next_of(outcomes: queue.SimpleQueue[BaseException | None]) -> BaseException | None:
    while True:  # A wait with no end would miss a Ctrl-C that comes as it begins.
        with suppress(queue.Empty):
            return outcomes.get(timeout=1)
