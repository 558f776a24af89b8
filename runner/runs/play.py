"""Playing one episode to one system, or to several that share their reading."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ...core.episodes import BareEpisode, BareQuestion
from ...core.errors import BenchError
from ...core.jsonl import parse
from ...core.prediction import Answer, prediction_line
from ...core.retrieved import retrieved_line
from ...suites.task import Task
from ...validator.predictions import prediction_of
from ...validator.problems import Findings
from ..endpoint.failures import NoReply, Outage, failure_of
from ..endpoint.meter import metering, take_calls, with_all_calls
from ..endpoint.replies import answer_from
from ..endpoint.truncation import Probe, probe_of_the_task
from ..hosted import Hosted, described_error
from ..stopwatch import Stopwatch, stopwatch
from ..system import Question, pose
from .journal import Journal
from .workers import Tally

KEEPING_TO = {
    "served_model": "--set model",
    "served_by": """--set 'request.provider.only=["NAME"]'""",
}


class _Lines(NamedTuple):
    """What is stored of one answer."""

    prediction: dict[str, Any]
    retrieved: dict[str, Any] | None


@dataclass(frozen=True)
class Player:
    """One worker. The first answerer's system reads, and any others follow it."""

    answerers: Sequence[Answerer]
    probes: Mapping[str, Probe]
    """The workers share each task's."""

    def __call__(self, job: tuple[Task, BareEpisode]) -> None:
        token = probe_of_the_task.set(self.probes[job[0].name])
        try:
            with stopwatch() as watch, metering():
                self._play(*job, watch)
        except Exception:
            for each in self.answerers:
                each.tally.stop()  # The other workers ask nothing more.
            raise
        finally:
            probe_of_the_task.reset(token)

    def _play(self, task: Task, episode: BareEpisode, watch: Stopwatch) -> None:
        """Answer the questions that the journals lack.

        The cost of reading a text belongs to the next question, in full for each answerer. If that
        question gets no new answer, the cost is dropped, so that it counts once however often the
        run is resumed.
        """
        reader, since, read_s = self.answerers[0].system, watch.now(), 0.0
        fault = _attempt(reader, "reset") or _attempt(reader, "begin", episode.id)
        pending = [(each, each.lacking(episode)) for each in self.answerers]
        for event in episode.events:
            active = [(a, ids) for a, ids in pending if ids and not a.tally.hopeless(task.name)]
            if not active:
                return
            if isinstance(event, str):
                began = watch.now()
                fault = fault or _attempt(reader, "read", event)
                read_s += watch.now() - began
                continue
            before_s, is_stored = watch.now() - since, False
            for each, ids in (pair for pair in active if event.id in pair[1]):
                ids.remove(event.id)
                made = fault or each.answer(task, event, watch, watch.now() - before_s, read_s)
                if isinstance(made, NoReply):
                    each.fail(event.id, made, task, episode)
                else:
                    each.store(*made)
                    is_stored = True
            if not is_stored:
                fault = fault or _attempt(reader, "drop_costs")
                take_calls()
            since, read_s = watch.now(), 0.0


@dataclass(frozen=True)
class Answerer:
    """One worker's system, and the run that its answers go to."""

    system: Hosted
    fingerprints: dict[str, str]
    journal: Journal
    retrieved: Journal
    tally: Tally
    failed_before: set[str]
    give_up: bool
    served: dict[str, str]
    """The workers share this. It holds the stored answers' `served_model` and `served_by`."""

    def lacking(self, episode: BareEpisode) -> set[str]:
        return {asked.id for asked in episode.questions if asked.id not in self.journal.lines}

    def fail(self, id: str, failure: NoReply, task: Task, episode: BareEpisode) -> None:
        if is_outage := isinstance(failure, Outage):
            self.tally.outages.add(id)
        is_sign = id not in self.failed_before and (is_outage or not self.give_up)
        self.tally.fail(id, str(failure), task=task.name, episode=episode.id, is_sign=is_sign)

    def store(self, line: dict[str, Any], retrieved: dict[str, Any] | None) -> None:
        for key, advice in KEEPING_TO.items():
            if (now := line.get(key)) and now != (was := self.served.setdefault(key, now)):
                raise BenchError(
                    f"The server ran {was!r} for the stored answers, and now runs {now!r}. Ask for "
                    f"the first with {advice}, if it is still served. Or begin again with "
                    "--restart."
                )
        if retrieved:  # This goes first, so that a kill leaves no answer without it.
            self.retrieved.append(retrieved)
        self.journal.append(line)
        self.tally.succeed(note_of(line))

    def answer(
        self, task: Task, asked: BareQuestion, watch: Stopwatch, since: float, read_s: float
    ) -> _Lines | NoReply:
        """The lines to store, or why there are none."""
        try:
            question = pose(task, asked)
            answer = _in_its_form(self.system.call("answer", question), question)
            times = {"latency_s": round(watch.now() - since, 6), "read_s": round(read_s, 6)}
            answer = replace(
                answer,
                unsure=list(answer.unsure or ()),
                usage=times | with_all_calls(answer.usage or {}, take_calls()),
                note=answer.note and str(answer.note),
                served_model=answer.served_model and str(answer.served_model),
            )
            line = prediction_line(asked.id, answer, self.fingerprints[task.name])
            # NumPy's and torch's numbers become plain ones.
            line = parse(json.dumps(line, default=_plain, ensure_ascii=False, allow_nan=False))
            retrieved = None if answer.retrieved is None else retrieved_line(line, answer.retrieved)
        except BenchError:
            raise
        except Exception as error:
            return failure_of(error, described_error(error))
        findings = Findings(self.journal.path)
        if prediction := prediction_of(line, 0, findings):
            findings.add(task.kind.form.findings(asked, prediction))
        return NoReply(findings.problems[0].message) if findings.failed else _Lines(line, retrieved)


def note_of(line: Mapping[str, Any]) -> str | None:
    """What a run counts of an answer. An empty one is counted, although its line has no note."""
    if isinstance(note := line.get("note"), str):
        return note
    return None if str(line.get("prediction")).strip() else "empty"


def _attempt(system: Hosted, method: str, *arguments: str) -> NoReply | None:
    """Call a method, and return why it failed, if it did. A system may raise anything."""
    try:
        system.call(method, *arguments)
    except BenchError:
        raise
    except Exception as error:
        return failure_of(error, f"{method}: {described_error(error)}")
    return None


def _in_its_form(given: Any, question: Question) -> Answer:
    """Turn what a system returned into an `Answer`. A string is read as a model's reply."""
    answer = given if isinstance(given, Answer) else Answer(given)
    if not isinstance(answer.prediction, str):
        return answer
    read = answer_from(answer.prediction, question)
    return replace(
        answer, prediction=read.prediction, unsure=read.unsure, note=answer.note or read.note
    )


def _plain(value: Any) -> object:
    if not hasattr(value, "tolist"):
        raise TypeError(f"an answer cannot hold a {type(value).__name__}")
    return value.tolist()
