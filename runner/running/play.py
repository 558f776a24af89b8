"""Playing one episode to one system."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, replace
from typing import Any

from ...suites import BenchError, Task
from ...suites.internal import Asked, Shown
from ...validator.internal import Findings, parse, prediction_of
from ..models.endpoint import NoReply
from ..models.replies import answer_from
from ..options import describe
from ..prompts import pose
from ..system import Answer, Question
from .hosted import Hosted
from .journal import Journal, line_of
from .tally import Tally


@dataclass(frozen=True)
class Player:
    system: Hosted
    fingerprints: dict[str, str]
    journal: Journal
    tally: Tally

    def __call__(self, job: tuple[Task, Shown]) -> None:
        """Answer what the journal lacks. Reading counts toward the next question's latency."""
        task, episode = job
        pending = {asked.id for asked in episode.questions if asked.id not in self.journal.rows}
        clock, read_s = time.perf_counter(), 0.0
        fault = self._attempt("reset") or self._attempt("begin", episode.id)
        for event in episode.events:
            if not pending or self.tally.hopeless(task.name):
                return
            if isinstance(event, str):
                began = time.perf_counter()
                fault = fault or self._attempt("read", event)
                read_s += time.perf_counter() - began
            elif event.id in pending:
                pending.remove(event.id)
                made = fault or self._answer(task, event, clock, read_s)
                if isinstance(made, str):
                    self.tally.fail(event.id, made, task=task.name, episode=episode.id)
                else:
                    self.journal.append(made)
                    self.tally.succeed(made.get("note"))
                clock, read_s = time.perf_counter(), 0.0

    def _answer(
        self, task: Task, asked: Asked, since: float, read_s: float
    ) -> dict[str, Any] | str:
        """The line to store, or why there is none."""
        try:
            question = pose(task, asked)
            answer = _in_its_form(self.system.call("answer", question), question)
            times = {"latency_s": round(time.perf_counter() - since, 6), "read_s": round(read_s, 6)}
            row = {
                "id": asked.id,
                "prediction": answer.prediction,
                **({"unsure": list(answer.unsure)} if answer.unsure else {}),
                **({"note": str(answer.note)} if answer.note else {}),
                "usage": {**times, **(answer.usage or {})},
                "fingerprint": self.fingerprints[task.name],
            }
            # NumPy's and torch's numbers become plain ones.
            row = parse(line_of(json.loads(json.dumps(row, default=_plain))))
        except BenchError:
            raise
        except Exception as error:
            return _cause(error)
        findings = Findings(self.journal.path)
        if prediction := prediction_of(row, 0, findings):
            findings.add(task.kind.form.faults(asked, prediction))
        return findings.problems[0].message if findings.failed else row

    def _attempt(self, method: str, *arguments: str) -> str | None:
        """Why the step failed, if it did. A system may raise anything."""
        try:
            self.system.call(method, *arguments)
        except BenchError:
            raise
        except Exception as error:
            return f"{method}: {_cause(error)}"
        return None


def _in_its_form(given: Any, question: Question) -> Answer:
    """A string is read as a model's reply."""
    answer = given if isinstance(given, Answer) else Answer(given)
    if not isinstance(answer.prediction, str):
        return answer
    read = answer_from(answer.prediction, question)
    return replace(read, usage=answer.usage, note=answer.note or read.note)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, NoReply) else describe(error)


def _plain(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"an answer cannot hold a {type(value).__name__}")
    return value.tolist()
