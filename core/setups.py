"""A row's setup: all that shapes its answers, other than its memory."""

from __future__ import annotations

from dataclasses import dataclass

NO_READER = "none"
TASK_PROMPT = "the task's"
"""The prompt of a system that gives its model some context, and then the task's own words."""


@dataclass(frozen=True)
class Setup:
    """A reader or a prompt of None was not stated."""

    reader: str | None
    prompt: str | None = None
    context_tokens: int | None = None
    """The most tokens of context that the reader is given, where there is such a limit."""
    run_by: str | None = None
    """Who ran an imported row. Their harness may differ from ours in ways that nobody stated."""

    @property
    def has_no_reader(self) -> bool:
        return self.reader == NO_READER

    @property
    def stated(self) -> bool:
        return self.has_no_reader or bool(self.reader and self.prompt)

    def matches(self, other: Setup) -> bool:
        """Whether two rows differ only in their memory. What is not stated matches nothing."""
        return self.stated and self == other
