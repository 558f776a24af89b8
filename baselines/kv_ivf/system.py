"""`kv-ivf` as a system: prefill each text once, then answer through the index."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import fmean
from typing import Any

import torch
import transformers

from ...runner import Answer, Question
from ...runner.internal import require
from ...suites import BenchError
from ...suites.internal import BREAK, digest
from ..extras import hub_revision
from .checkpoint import LESS_MEMORY, Checkpoint, enough_memory
from .context import Context, Continuation

FACT_PROMPT = "Statement: {fact}\nBy the conversation above, is the statement true or false?"
TRUNCATED_ROOM = 2048
"""Tokens that `truncate` keeps free for a question and its answer: at most a quarter window."""


@dataclass
class KvIvf:
    """Static prefill with an IVF index (RetrievalAttention, RetroInfer). See `prefix.py`."""

    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    budget: float = 0.1
    """The share of the indexed keys that a query may read exactly."""
    attention: str = "ivf"
    device: str | None = None
    dtype: str | None = None
    truncate: bool = False

    def __post_init__(self) -> None:
        is_share = type(self.budget) in (int, float) and 0 < self.budget <= 1
        require(is_share, "budget", "a share above 0 and up to 1, such as 0.1")
        require(self.attention in ("ivf", "full", "window"), "attention", "ivf, full or window")
        require(isinstance(self.truncate, bool), "truncate", "true or false")
        self._checkpoint = Checkpoint(str(self.model), self.device, self.dtype)
        self._context: Context | None = None
        self._tokens: list[int] = []

    def describe(self) -> dict[str, Any]:
        libraries = {"torch": str(torch.__version__), "transformers": transformers.__version__}
        return {
            "model": self.model,
            "method": {"ivf": "kv-ivf", "full": "full attention", "window": "recent window"}[
                self.attention
            ],
            "context_window": self._checkpoint.window,
            "budget": {"ivf": self.budget, "full": 1, "window": 0}[self.attention],
            "query_aware": self.attention == "ivf",
            "revisions": hub_revision("model", str(self.model), "config.json")
            | libraries
            | {"prompts": digest(FACT_PROMPT)},
        }

    def admit(self, texts: list[str], reserve: int) -> None:
        checkpoint = self._checkpoint
        tokens = len(checkpoint.opening) + sum(len(checkpoint.encode(t + BREAK)) for t in texts)
        if not self.truncate:
            self._require_room(tokens + reserve)
        needed, free = (
            checkpoint.bytes_needed(min(tokens, checkpoint.window)),
            checkpoint.bytes_free(),
        )
        if needed > free:
            raise BenchError(
                f"{self.model} needs {needed / 2**30:.1f} GiB for this context, and "
                f"{checkpoint.device} has {free / 2**30:.1f} GiB free. {LESS_MEMORY}"
            )

    def reset(self) -> None:
        self._context, self._tokens = None, []

    def read(self, text: str) -> None:
        checkpoint = self._checkpoint
        new = checkpoint.encode(text + BREAK)
        self._tokens += new
        room = checkpoint.window - len(checkpoint.opening)
        kept = room - min(TRUNCATED_ROOM, checkpoint.window // 4)
        if self.truncate and len(self._tokens) > kept:
            self._context, self._tokens = None, self._tokens[-kept:]
        self._require_room(len(checkpoint.opening) + len(self._tokens))
        self._prefill(new)

    def answer(self, question: Question) -> Answer:
        context = self._prefill([])
        by_form = {"facts": self._judge}
        with enough_memory():
            return by_form.get(question.form, self._generate)(context, question)

    def _prefill(self, new: list[int]) -> Context:
        if self._context is None:
            self._context = Context(self._checkpoint.model)
            new = self._checkpoint.opening + self._tokens
        if new:
            with enough_memory():
                self._context.prefill(new)
                if self.attention == "ivf":
                    self._context.index()
        return self._context

    def _ask(self, context: Context, prompt: str, answer: int) -> tuple[Continuation, torch.Tensor]:
        tokens = self._checkpoint.encode(prompt) + self._checkpoint.closing
        self._require_room(len(context) + len(tokens) + answer)
        continuation = Continuation(context, self.attention, self.budget)
        logits = continuation.feed(tokens)
        if skipped := self._checkpoint.empty_reasoning(int(logits.argmax())):
            logits = continuation.feed(skipped)
        return continuation, logits

    def _generate(self, context: Context, question: Question) -> Answer:
        continuation, logits = self._ask(context, question.prompt, question.max_new_tokens)
        prompt_tokens = continuation.tokens
        reply: list[int] = []
        while (token := int(logits.argmax())) not in self._checkpoint.stop_tokens:
            reply.append(token)
            if len(reply) == question.max_new_tokens:
                break
            logits = continuation.feed([token])
        usage = _usage(len(context) + prompt_tokens, len(reply), continuation.attended_share)
        note = "cut" if len(reply) == question.max_new_tokens else None
        return Answer(self._checkpoint.decode(reply), usage=usage, note=note)

    def _judge(self, context: Context, question: Question) -> Answer:
        """Each fact alone: is "true" a likelier first word than "false"?"""
        true, false = (
            list({self._checkpoint.encode(form)[0] for form in (word, word.title())})
            for word in ("true", "false")
        )
        believed, shares, tokens = [], [], len(context)
        for number, fact in enumerate(question.facts, 1):
            continuation, logits = self._ask(context, FACT_PROMPT.format(fact=fact), 1)
            if logits[true].logsumexp(0) > logits[false].logsumexp(0):
                believed.append(number)
            shares.append(continuation.attended_share)
            tokens += continuation.tokens
        return Answer(believed, usage=_usage(tokens, len(shares), fmean(shares)))

    def _require_room(self, tokens: int) -> None:
        if tokens > self._checkpoint.window:
            advice = "" if self.truncate else ", or --set truncate=true to keep the latest text"
            raise BenchError(
                f"{tokens:,} tokens do not fit the {self._checkpoint.window:,}-token window of "
                f"{self.model}. Use a model with a longer one{advice}."
            )


def _usage(read: int, written: int, share: float) -> dict[str, float]:
    return {"input_tokens": read, "output_tokens": written, "attended_share": round(share, 5)}
