"""What a system is, and what it is shown."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ..core.episodes import BareQuestion, Text
from ..core.prediction import Answer
from ..suites.task import Task
from ..tasks.forms import BREAK, Form
from ..tasks.forms.free_text import FREE_TEXT
from ..tasks.types import TASK_TYPES


@dataclass(frozen=True)
class Question:
    id: str
    type: str
    text: str
    facts: tuple[str, ...]
    """The statements to judge, where there are any; they are numbered from 1."""
    prompt: str
    """The instruction and the question, ready to follow the context."""
    max_new_tokens: int
    value_kind: str | None = None
    """In a task of type `values`, what is asked for: `phone`, `money`, `date` or `number`."""
    time: str | None = None
    """When it is asked, where the data says so. The prompt gives this as today's date."""
    is_alone: bool = False
    """Whether no other question has the same context. Caching that context would be a waste."""

    @property
    def form(self) -> str:
        """The form that the answer takes: `text`, or `facts` for the numbers of the true ones."""
        return form_of(self)[0].name

    @property
    def lookups(self) -> Sequence[str]:
        """What to search a memory for: the question, or each of its facts."""
        form, asked = form_of(self)
        return form.lookups(asked)

    @property
    def guess(self) -> Answer:
        """The answer of a system that has read nothing."""
        form, asked = form_of(self)
        return form.guess(asked)


def form_of(question: Question) -> tuple[Form, BareQuestion]:
    kind = TASK_TYPES.get(question.type)
    asked = BareQuestion(
        question.id, question.text, question.facts, question.value_kind, question.time
    )
    return kind.form if kind else FREE_TEXT, asked


class System(Protocol):
    """A system is built once per worker, with the `--set` options as keyword arguments.

    An exception fails the question, and the run goes on; a `BenchError` stops the run. Any
    method may be `async`; a worker keeps one event loop. These optional methods are called too:

    - `begin(episode_id)`, after `reset`.
    - `close()`, once, however the run ends.
    - `admit(texts, reserve)`, for each episode before any work. It raises `BenchError` if the
      texts, and `reserve` tokens for a question and its answer, will not fit.
    - `admit_late_text()`, likewise, for an episode in which a text follows a question.
    - `use_folder(path)`, before any work. The folder lasts until the run is finished or restarted.
    - `follow(first)`, in a sweep over only the class's `answering_options`. The system is then
      given no text, and answers from what `first` has read.
    - `context_sent(tokens, question)`, for `--dry-run`: how many tokens of a context of that size
      go to a model with the question.
    - `reading_sent(text)`, for `--dry-run`: for each call to a model that reading the text would
      make, the tokens of its prompt and the most tokens of its reply.
    - `drop_costs()`, at a question that failed or was answered by an earlier command. A system
      that adds the cost of reading to its next answer's `usage` forgets what it has added up.
    - `describe()`, which returns fields of `submission.yaml` for `bench submit` to fill in.
    """

    def reset(self) -> None:
        """A new episode begins."""
        ...

    def read(self, text: Text) -> None: ...

    def answer(self, question: Question) -> str | list[int] | Answer:
        """A string is read as a model's reply, so it may answer a question with facts too."""
        ...


def pose(task: Task, asked: BareQuestion) -> Question:
    prompt = task.kind.form.prompt(task.instruction, asked)
    rest = task.max_new_tokens, asked.value_kind, asked.time, asked.is_alone
    return Question(asked.id, task.type, asked.text, asked.facts, prompt, *rest)


def context_of(texts: Iterable[str]) -> str:
    """Lay texts out to go before a prompt. One more text only ever appends to the result."""
    return "".join(text + BREAK for text in texts)
