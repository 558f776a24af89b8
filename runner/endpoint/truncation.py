"""Detecting a server that cuts a prompt and answers anyway.

Each task sends one longer prompt, in which a server that cuts counts no more tokens. Ollama gets a
stricter test, since a reply can overflow its context too.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.errors import BenchError
from .failures import WINDOW_ADVICE, NoReply, ServerError
from .replies import usage_of

OLLAMA_ADVICE = (
    "In Ollama, raise OLLAMA_CONTEXT_LENGTH, or num_ctx if the Modelfile sets it, and restart it."
)
OTHER_ADVICE = (
    "In SGLang, raise --context-length and drop --allow-auto-truncate. On OpenRouter, turn "
    "context compression off (docs/runs.md)."
)
LEAST_PADDING = 8
PROBED_FROM = 1000
"""A prompt of fewer tokens needs no probe, since no server's window is so short."""
PROBE_MARGIN, MOST_REPEATS = 1.3, 8
"""A probe repeats a prompt until it is this much longer than the task's longest context."""

Messages = Sequence[Mapping[str, Any]]
Post = Callable[[Messages, int], Any]
"""Sends messages, with a limit on the reply and the other fields of the prompt's own request."""


@dataclass
class Probe:
    """One request that is longer than all of a task's prompts.

    A server that cuts prompts counts the same number of tokens in the probe as in a cut prompt.
    """

    longest: int = 0
    """The characters of the task's longest context."""
    counts: dict[object, tuple[int, int]] = field(default_factory=dict)
    """For each model, our estimate of the probe's tokens, and the server's count."""
    lock: threading.Lock = field(default_factory=threading.Lock)


probe_of_the_task: ContextVar[Probe] = ContextVar("probe_of_the_task")


@dataclass
class TruncationCheck:
    model: object
    longest_fit: int = 0
    """The most tokens that Ollama has been seen to hold."""
    probe_outside_a_run: Probe = field(default_factory=Probe)

    def check(
        self, post: Post, messages: Messages, limit: int, response: Mapping[str, Any]
    ) -> None:
        """Raise `BenchError` if the prompt was cut, since later prompts would be cut too."""
        usage, is_ollama = usage_of(response), response.get("system_fingerprint") == "fp_ollama"
        if not (counted := int(usage.get("input_tokens", 0))):
            return
        if 2 * counted < _estimated_tokens(messages) or (
            self._overflows_ollama(post, messages, counted, int(usage.get("output_tokens", 0)))
            if is_ollama
            else self._matches_the_probe(post, messages, limit, counted)
        ):
            raise BenchError(
                f"The prompt and its reply did not fit: the server kept {counted:,} tokens of a "
                f"prompt of about {_estimated_tokens(messages):,}. The reply is not stored, and "
                f"the run stops here.\n{OLLAMA_ADVICE} {'' if is_ollama else OTHER_ADVICE}\n"
                f"Or send less, with {WINDOW_ADVICE}\n"
                "If the server only counts tokens differently, add "
                "--set check_truncation=false, which the submission records."
            )

    def _matches_the_probe(self, post: Post, messages: Messages, limit: int, counted: int) -> bool:
        """Whether the server counted as many tokens in the prompt as in the much longer probe.

        A server that refuses the probe does not cut prompts.
        """
        probe, text = probe_of_the_task.get(self.probe_outside_a_run), text_of(messages)
        if _estimated_tokens(messages) < PROBED_FROM:
            return False
        with probe.lock:
            if self.model not in probe.counts:
                size = int(PROBE_MARGIN * max(probe.longest, len(text)))
                longer = [{"role": "user", "content": (text * MOST_REPEATS)[-size:]}]
                probe.counts[self.model] = 0, 0
                with suppress(ServerError, NoReply):
                    count = usage_of(post(longer, limit)).get("input_tokens", 0)
                    probe.counts[self.model] = _estimated_tokens(longer), int(count)
        estimated, ceiling = probe.counts[self.model]
        is_shorter = _estimated_tokens(messages) < 0.8 * estimated
        return is_shorter and abs(counted - ceiling) <= ceiling / 50

    def _overflows_ollama(self, post: Post, messages: Messages, counted: int, written: int) -> bool:
        """Whether the prompt and its reply overflowed Ollama's context, which it does not report.

        The prompt is sent again, padded by the length of the reply. If Ollama does not count the
        padding, it has cut something. It drops whole messages first, oldest first, so the padding
        goes in the oldest. It never cuts a single message to under half of its context.
        """
        padding, padded = max(LEAST_PADDING, written), list(messages)
        oldest = next((at for at, each in enumerate(messages) if each.get("role") != "system"), 0)
        if oldest == len(messages) - 1 and counted + padding < self.longest_fit / 2:
            return False
        content = text_of([messages[oldest]]) + " a" * padding
        padded[oldest] = {**messages[oldest], "content": content}
        again = int(usage_of(post(padded, 1)).get("input_tokens", 0))
        if 0 < again < counted + padding - 2:  # Tokens may merge where the padding starts.
            return True
        self.longest_fit = max(self.longest_fit, again)
        return False


def _estimated_tokens(messages: Messages) -> int:
    return len(text_of(messages)) // CHARACTERS_PER_TOKEN


def text_of(messages: Messages) -> str:
    contents = (message.get("content") or "" for message in messages)
    return "".join(
        c if isinstance(c, str) else "".join(p.get("text", "") for p in c) for c in contents
    )
