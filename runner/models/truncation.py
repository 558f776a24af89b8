"""Noticing that a server cut a prompt to fit, and answered as if it had not."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...core.episodes import CHARACTERS_PER_TOKEN
from ...core.errors import BenchError
from .completions import usage_of
from .failures import WINDOW

Messages = Sequence[Mapping[str, Any]]

OLLAMA = (
    "In Ollama, raise OLLAMA_CONTEXT_LENGTH, or num_ctx if the Modelfile sets it, and restart it."
)
OTHERS = (
    "In SGLang, raise --context-length and drop --allow-auto-truncate. On OpenRouter, turn "
    "context compression off (docs/running.md)."
)
LEAST_PADDING = 8


def estimate(messages: Messages) -> int:
    contents = (message.get("content") or "" for message in messages)
    texts = (c if isinstance(c, str) else "".join(p.get("text", "") for p in c) for c in contents)
    return sum(map(len, texts)) // CHARACTERS_PER_TOKEN


@dataclass
class TruncationCheck:
    ask: Callable[[Messages], Any]
    """Sends messages for a reply of one token, and returns the response."""
    fits: int = 0
    """The most tokens that the server has been seen to hold."""

    def __call__(self, messages: Messages, response: Mapping[str, Any]) -> None:
        """Raise `BenchError` if the prompt was cut, since later prompts would be cut too."""
        usage, is_ollama = usage_of(response), response.get("system_fingerprint") == "fp_ollama"
        if not (counted := int(usage.get("input_tokens", 0))):
            return
        written = int(usage.get("output_tokens", 0))
        if 2 * counted < estimate(messages) or (
            is_ollama and self._overflows(messages, counted, written)
        ):
            raise BenchError(
                f"The prompt and its reply did not fit: the server kept {counted:,} tokens of a "
                f"prompt of about {estimate(messages):,}. The reply is not stored, and the run "
                f"stops here.\n{OLLAMA} {'' if is_ollama else OTHERS}\n"
                f"Or send less, with {WINDOW}\n"
                "If it merely counts differently, add --set check_truncation=false, which the "
                "submission records."
            )

    def _overflows(self, messages: Messages, counted: int, written: int) -> bool:
        """Whether the prompt and its reply overflowed Ollama's context, which it does not report.

        The prompt is sent again, longer by the length of the reply. If Ollama does not count the
        extra tokens, it has cut something. It never cuts a prompt to under half of its context,
        so a prompt of under half the longest that has fitted needs no test.
        """
        padding, (*earlier, last) = max(LEAST_PADDING, written), messages
        if counted + padding < self.fits / 2 or not isinstance(last.get("content"), str):
            return False
        padded = [*earlier, {**last, "content": last["content"] + " a" * padding}]
        again = int(usage_of(self.ask(padded)).get("input_tokens", 0))
        if 0 < again < counted + padding - 2:  # Tokens may merge where the padding starts.
            return True
        self.fits = max(self.fits, again)
        return False
