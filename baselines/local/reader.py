"""The text that was read, the prompts, and how a model's logits become an answer.

A chat template that asks for the date is given 26 July 2024. A question's facts go through the
model together, and a mask hides them from each other. A block of reasoning that the template or
the model opens is closed at once.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile
from typing import Annotated, Any

import msgspec
import torch
import transformers
from torch import Tensor
from torch.nn.functional import kl_div

from ...core.errors import BenchError
from ...core.options import Count
from ...core.prediction import Answer
from ...core.setups import TASK_PROMPT
from ...core.storage import digest
from ...runner.stopwatch import untimed
from ...runner.system import Question
from ...tasks.forms import BREAK
from ..extras import hub_revision
from .checkpoint import LESS_MEMORY, Checkpoint, bytes_free, default_dtype, enough_memory
from .context import Continuation

FACT_PROMPT = "Statement: {fact}\nBy the conversation above, is the statement true or false?"
TRUNCATED_ROOM = 2048
"""`truncate` keeps this many tokens free for a question, or a quarter of a smaller window."""
DIVERGENCE_CHUNK = 32
"""The logits of this many tokens are compared at a time."""


@dataclass(kw_only=True)
class LocalOptions:
    """The options of a system that runs a model in this process."""

    model: str = "Qwen/Qwen3-4B-Instruct-2507"
    device: str | int | None = None
    dtype: str | None = None
    truncate: bool = False
    yarn: Annotated[float, msgspec.Meta(gt=1)] | None = None
    yarn_from: Count | None = None

    def new_reader(self) -> Reader:
        options = self.device, self.dtype, self.yarn, self.yarn_from
        return Reader(Checkpoint(str(self.model), *options), self.truncate)


@dataclass
class Reader:
    checkpoint: Checkpoint
    truncate: bool
    tokens: list[int] = field(init=False)
    """The tokens of the chat template's opening, followed by those of the text."""

    def __post_init__(self) -> None:
        self.reset()

    def describe(self, **libraries: str) -> dict[str, Any]:
        checkpoint = self.checkpoint
        used = {
            "torch": str(torch.__version__),
            "transformers": transformers.__version__,
            **libraries,
            "prompts": digest(FACT_PROMPT),
            "device": checkpoint.device.type,  # Shards may run on several devices of one type.
            "dtype": str(checkpoint.dtype).removeprefix("torch."),
        }
        return {
            "model": checkpoint.name,
            "reader": checkpoint.name,
            "prompt": f"{TASK_PROMPT}, with facts asked one by one",
            "context_window": checkpoint.window,
            "revisions": hub_revision("model", checkpoint.name, "config.json") | used,
        }

    def admit(self, texts: list[str], reserve: int, bytes_for: Callable[[int], float]) -> None:
        """`bytes_for` gives the memory that this many tokens take beside the weights."""
        checkpoint = self.checkpoint
        tokens = len(checkpoint.opening) + sum(len(checkpoint.encode(t + BREAK)) for t in texts)
        if not self.truncate:
            self._require_room(tokens + reserve)
        weights = checkpoint.outline.num_parameters() * checkpoint.dtype.itemsize
        needed = weights + bytes_for(min(tokens + reserve, checkpoint.window))
        if needed > (free := bytes_free(checkpoint.device)):
            half = (
                "bfloat16" if checkpoint.device.type == "cpu" else default_dtype(checkpoint.device)
            )
            halved = f" --set dtype={half} needs half." if checkpoint.dtype.itemsize > 2 else ""
            raise BenchError(
                f"{checkpoint.name} needs {needed / 2**30:.1f} GiB for this context, and "
                f"{checkpoint.device} has {free / 2**30:.1f} GiB free. {LESS_MEMORY}{halved}"
            )

    def reset(self) -> None:
        self.tokens = list(self.checkpoint.opening)

    def read(self, text: str) -> bool:
        """Returns whether earlier text was dropped to make room."""
        window = self.checkpoint.window
        self.tokens += self.checkpoint.encode(text + BREAK)
        excess = len(self.tokens) - window + min(TRUNCATED_ROOM, window // 4)
        if drops := self.truncate and excess > 0:
            start = len(self.checkpoint.opening)
            del self.tokens[start : start + excess]
        self._require_room(len(self.tokens))
        return drops

    def answer(
        self,
        question: Question,
        continuation: Continuation,
        memory_bytes: int,
        full: Continuation | None = None,
    ) -> Answer:
        """An answer in words records its divergence from `full`, which has full attention."""
        by_form = {"facts": self._judge, "text": partial(self._generate, full=full)}
        with enough_memory():
            answer = by_form.get(question.form, by_form["text"])(question, continuation)
        share = round(continuation.attended_share, 5)
        costs = {"attended_share": share, "memory_bytes": memory_bytes}
        return replace(answer, usage={**(answer.usage or {}), **costs})

    def _prompt(self, text: str, answer: int) -> list[int]:
        tokens = self.checkpoint.encode(text) + self.checkpoint.closing
        self._require_room(len(self.tokens) + len(tokens) + answer)
        return tokens

    def _generate(
        self, question: Question, continuation: Continuation, full: Continuation | None
    ) -> Answer:
        checkpoint, prompt = self.checkpoint, self._prompt(question.prompt, question.max_new_tokens)
        logits = [continuation.feed(prompt)]
        if skipped := checkpoint.empty_reasoning(int(logits[0].argmax())):
            logits = [continuation.feed(skipped)]
        reply: list[int] = []
        while (token := int(self._finite(logits[-1]).argmax())) not in checkpoint.stop_tokens:
            reply.append(token)
            if len(reply) == question.max_new_tokens:
                break
            logits.append(continuation.feed([token]))
        usage = self._usage(len(prompt + skipped), len(reply))
        if full:
            with untimed():
                fed = prompt + skipped + reply[: len(logits) - 1]
                usage["divergence"] = (
                    0 if full is continuation else self._divergence(logits, fed, full)
                )
        note = "cut" if len(reply) == question.max_new_tokens else None
        return Answer(checkpoint.decode(reply), usage=usage, note=note)

    def _divergence(self, logits: list[Tensor], fed: list[int], full: Continuation) -> float:
        """The mean of KL(full ‖ ours), in nats. `logits` followed the last tokens of `fed`."""
        full.feed(fed[: -len(logits)])
        tokens, total = fed[-len(logits) :], 0.0
        for start in range(0, len(logits), DIVERGENCE_CHUNK):
            chunk = slice(start, start + DIVERGENCE_CHUNK)
            ours = torch.stack(logits[chunk]).float().log_softmax(-1)
            exact = self._finite(full.feed_each(tokens[chunk])).float().log_softmax(-1)
            total += float(kl_div(ours, exact, reduction="sum", log_target=True))
        return round(max(0.0, total / len(logits)), 6)

    def _finite(self, logits: Tensor) -> Tensor:
        if logits.isfinite().all():
            return logits
        advice = "If the attention method is your own, it may have returned NaN or infinity."
        if self.checkpoint.dtype == torch.float16:
            advice = "This model overflows in float16. Add --set dtype=float32, or use another."
        raise BenchError(f"The logits of {self.checkpoint.name} are not finite. {advice}")

    def _judge(self, question: Question, continuation: Continuation) -> Answer:
        """Believe a fact if "true" is a likelier first word than "false". Each is asked alone."""
        checkpoint = self.checkpoint
        prompts = [self._prompt(FACT_PROMPT.format(fact=fact), 1) for fact in question.facts]
        if shared := _common_start([prompt[:-1] for prompt in prompts]):
            continuation.feed(shared)
        branches = [prompt[len(shared) :] for prompt in prompts]
        logits = list(self._finite(continuation.branch(branches)))

        firsts = [int(each.argmax()) for each in logits]
        skipped = {first: checkpoint.empty_reasoning(first) for first in set(firsts)}
        if again := [at for at, first in enumerate(firsts) if skipped[first]]:
            closed = continuation.branch([branches[at] + skipped[firsts[at]] for at in again])
            for at, each in zip(again, closed, strict=True):
                logits[at] = each

        true, false = (
            list({checkpoint.encode(form)[0] for form in (word, word.title())})
            for word in ("true", "false")
        )
        believed = [
            number
            for number, each in enumerate(logits, 1)
            if each[true].float().logsumexp(0) > each[false].float().logsumexp(0)
        ]
        asked = sum(map(len, prompts)) + sum(len(skipped[first]) for first in firsts)
        return Answer(believed, usage=self._usage(asked, len(prompts)))

    def _usage(self, asked: int, written: int) -> dict[str, float]:
        return {"input_tokens": len(self.tokens) + asked, "output_tokens": written}

    def _require_room(self, tokens: int) -> None:
        checkpoint = self.checkpoint
        if tokens > checkpoint.window:
            advice = "" if self.truncate else ", or --set truncate=true to keep the latest text"
            raise BenchError(
                f"{tokens:,} tokens do not fit the {checkpoint.window:,}-token window of "
                f"{checkpoint.name}. Use a model with a longer one{advice}."
            )


def _common_start(prompts: list[list[int]]) -> list[int]:
    columns = takewhile(lambda column: len(set(column)) == 1, zip(*prompts, strict=False))
    return [column[0] for column in columns]
