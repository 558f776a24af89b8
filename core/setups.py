"""A row's setup: all that shapes its answers, other than its memory."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .systems import SYSTEMS

NO_READER = "none"
FULL_ATTENTION = "full attention"
"""The method of the row from which a KV method's loss is measured."""
TASK_PROMPT = "the task's"
"""The prompt of a system that gives its model some context, and then the task's own words."""
SETUP_FIELDS = ("reader", "prompt", "context_tokens")
"""The fields of `submission.yaml` that state a setup."""
MAY_MISLEAD = "so the gap may not come from their methods alone."
RUN_COMMAND = re.compile(r"bench run --suite \S+ --system (\S+) -o ")
"""How the command of a submission begins, if `bench run` made it."""


@dataclass(frozen=True)
class Setup:
    """A reader or a prompt of None was not stated."""

    reader: str | None
    prompt: str | None = None
    context_tokens: int | None = None
    """The most tokens of context that the reader is given, where there is such a limit."""
    run_by: str | None = None
    """Who ran an imported row. Their harness may differ from ours in ways that nobody stated."""
    handicapped: str | None = None
    """An imported row's caveat. It shares its setup only with rows that have the same."""

    @property
    def has_no_reader(self) -> bool:
        return self.reader == NO_READER

    @property
    def stated(self) -> bool:
        return self.has_no_reader or bool(self.reader and self.prompt)

    def matches(self, other: Setup) -> bool:
        """Whether two rows differ only in their memory. What is not stated matches nothing."""
        return self.stated and self == other


def setup_of(metadata: Mapping[str, Any]) -> Setup:
    if origin := metadata.get("imported"):
        reader, prompt = _if_stated(metadata.get("model")), _if_stated(origin["prompt"])
        return Setup(reader, prompt, run_by=origin["run_by"], handicapped=origin.get("caveat"))
    reader = metadata.get("reader") or _certain_reader(metadata)
    if reader and reader.lower() == NO_READER:
        return Setup(NO_READER, context_tokens=metadata.get("context_tokens"))
    return Setup(reader, metadata.get("prompt"), metadata.get("context_tokens"))


def shipped_system(metadata: Mapping[str, Any]) -> str | None:
    found = RUN_COMMAND.match(metadata.get("command", ""))
    return found[1] if found and found[1] in SYSTEMS else None


def _if_stated(text: str | None) -> str | None:
    return None if not text or text.lower().rstrip(".").endswith("not stated") else text


def _certain_reader(metadata: Mapping[str, Any]) -> str | None:
    """The reader of a submission that names none. Its `model` alone may be only an embedder."""
    model = metadata.get("model", "")
    if model.lower() == NO_READER:
        return NO_READER
    shipped = shipped_system(metadata)
    if not (reader := shipped and SYSTEMS[shipped].reader):
        return None
    only_quotes = reader == "model if set" and not metadata.get("settings", {}).get("model")
    return NO_READER if only_quotes else model


def reader_of(setup: Setup) -> str:
    return "no reader" if setup.has_no_reader else setup.reader or "reader not stated"


def described(setup: Setup) -> str:
    """A setup in words, such as "gpt-4o; prompt: the task's; up to 2,000 tokens of context"."""
    prompt = f"prompt: {setup.prompt.rstrip('.')}" if setup.prompt else "prompt not stated"
    parts = [
        reader_of(setup),
        None if setup.has_no_reader else prompt,
        setup.context_tokens and f"up to {setup.context_tokens:,.0f} tokens of context",
        setup.run_by and f"run by {setup.run_by}",
    ]
    return "; ".join(filter(None, parts))


def known_differences(a: Setup, b: Setup) -> list[str]:
    """The names of the parts that both setups state, and state differently."""
    parts = {
        "reader": (a.reader, b.reader),
        "prompt": (a.prompt, b.prompt),
        "limit on context": (a.context_tokens or 0, b.context_tokens or 0),
        "harness": (a.run_by or "", b.run_by or ""),
        "caveats": (a.handicapped or "", b.handicapped or ""),
    }
    if not (a.stated and b.stated) or a.run_by or b.run_by:
        del parts["limit on context"]  # An absent limit means none only in a stated setup.
    return [name for name, pair in parts.items() if None not in pair and pair[0] != pair[1]]


def contrast(a: Setup, b: Setup, both: str = "The two") -> str | None:
    """A sentence that warns of two rows' setups. It is None where they match."""
    if a.matches(b):
        return None
    if not (differing := known_differences(a, b)):
        return f"{both} do not both state their reader and prompt, {MAY_MISLEAD}"
    listed = " and ".join(filter(None, [", ".join(differing[:-1]), differing[-1]]))
    return f"{both} differ in their {listed}, {MAY_MISLEAD}"
