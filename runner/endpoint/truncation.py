"""Noticing a server that cuts a prompt and answers anyway."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.errors import BenchError
from .failures import WINDOW, NoReply, ServerError
from .replies import usage_of

OLLAMA = (
    "In Ollama, raise OLLAMA_CONTEXT_LENGTH, or num_ctx if the Modelfile sets it, and restart it."
)
OTHERS = (
    "In SGLang, raise --context-length and drop --allow-auto-truncate. On OpenRouter, turn "
    "context compression off (docs/runs.md)."
)
LEAST_PADDING = 8
PROBED_FROM = 1000
"""Tokens. No server's window is as short as this."""
LONGER, MOST_LONGER = 1.3, 8

Messages = Sequence[Mapping[str, Any]]


@dataclass
class Probe:
    """One request that is longer than all of a task's prompts. A server that cuts prompts counts
    as many tokens in it as in any prompt that it has cut."""

    longest: int = 0
    """The characters of the task's longest context."""
    counts: dict[object, tuple[int, int]] = field(default_factory=dict)
    """For each model, our estimate of the probe's tokens, and the server's count."""
    lock: threading.Lock = field(default_factory=threading.Lock)


probe_of_the_task: ContextVar[Probe] = ContextVar("probe_of_the_task")


@dataclass
class TruncationCheck:
    ask: Callable[[Messages, int], Any]
    """Sends messages with a limit on the reply, and returns the response."""
    model: object
    fits: int = 0
    """The most tokens that Ollama has been seen to hold."""
    own_probe: Probe = field(default_factory=Probe)

    def __call__(self, messages: Messages, limit: int, response: Mapping[str, Any]) -> None:
        """Raise `BenchError` if the prompt was cut, since later prompts would be cut too."""
        usage, is_ollama = usage_of(response), response.get("system_fingerprint") == "fp_ollama"
        if not (counted := int(usage.get("input_tokens", 0))):
            return
        if 2 * counted < estimate(messages) or (
            self._overflows(messages, counted, int(usage.get("output_tokens", 0)))
            if is_ollama
            else self._is_at_the_ceiling(messages, limit, counted)
        ):
            raise BenchError(
                f"The prompt and its reply did not fit: the server kept {counted:,} tokens of a "
                f"prompt of about {estimate(messages):,}. The reply is not stored, and the run "
                f"stops here.\n{OLLAMA} {'' if is_ollama else OTHERS}\n"
                f"Or send less, with {WINDOW}\n"
                "If it merely counts differently, add --set check_truncation=false, which the "
                "submission records."
            )

    def _is_at_the_ceiling(self, messages: Messages, limit: int, counted: int) -> bool:
        """A server that refuses the probe does not cut. The padding goes in front, so that the
        probe still ends in a question."""
        probe, text = probe_of_the_task.get(self.own_probe), _text_of(messages)
        if estimate(messages) < PROBED_FROM:
            return False
        with probe.lock:
            if self.model not in probe.counts:
                size = int(min(LONGER * max(probe.longest, len(text)), MOST_LONGER * len(text)))
                longer = [{"role": "user", "content": (text * MOST_LONGER)[-size:]}]
                probe.counts[self.model] = 0, 0
                with suppress(ServerError, NoReply):
                    count = usage_of(self.ask(longer, limit)).get("input_tokens", 0)
                    probe.counts[self.model] = estimate(longer), int(count)
        estimated, ceiling = probe.counts[self.model]
        is_shorter = estimate(messages) < 0.8 * estimated
        return is_shorter and abs(counted - ceiling) <= ceiling / 50

    def _overflows(self, messages: Messages, counted: int, written: int) -> bool:
        """Whether the prompt and its reply overflowed Ollama's context, which it does not report.

        The prompt is sent again, longer by the length of the reply. If Ollama does not count the
        extra tokens, it has cut something. It never cuts a prompt to under half of its context,
        so a prompt of under half the longest that has fitted needs no test.
        """
        padding, (*earlier, last) = max(LEAST_PADDING, written), messages
        if counted + padding < self.fits / 2:
            return False
        padded = [*earlier, {**last, "content": _text_of([last]) + " a" * padding}]
        again = int(usage_of(self.ask(padded, 1)).get("input_tokens", 0))
        if 0 < again < counted + padding - 2:  # Tokens may merge where the padding starts.
            return True
        self.fits = max(self.fits, again)
        return False


def estimate(messages: Messages) -> int:
    return len(_text_of(messages)) // CHARACTERS_PER_TOKEN


def _text_of(messages: Messages) -> str:
    contents = (message.get("content") or "" for message in messages)
    return "".join(
        c if isinstance(c, str) else "".join(p.get("text", "") for p in c) for c in contents
    )
