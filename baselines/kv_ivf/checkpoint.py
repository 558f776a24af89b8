"""A model by its Hub name or folder: what it can hold, and how it is spoken to."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import psutil
import torch
import transformers

from ...runner.internal import require
from ...suites import BenchError
from ...suites.internal import cause_of, closing_of, has_reasoning
from .context import ATTENTION, head_width
from .index import KEYS_PER_LIST

ARCHITECTURES = ("llama", "mistral", "qwen2", "qwen3")
DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16, "float16": torch.float16}
LESS_MEMORY = "Use a smaller model, --set dtype=bfloat16, or a larger device."


class Checkpoint:
    """The configuration and the tokenizer load at once; the weights, when first needed."""

    def __init__(self, name: str, device: str | None, dtype: str | None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.name, self.device = name, _device(device)
        require(dtype in (None, *DTYPES), "dtype", ", ".join(DTYPES))
        self.dtype = DTYPES[dtype or ("float32" if self.device.type == "cpu" else "bfloat16")]
        self.config = self._load(transformers.AutoConfig)
        rope = (getattr(self.config, "rope_parameters", None) or {}).get("rope_type")
        if self.config.model_type not in ARCHITECTURES or rope == "longrope":
            kind = self.config.model_type + (" with LongRoPE" if rope == "longrope" else "")
            raise BenchError(
                f"kv-ivf cannot serve the architecture of {name} ({kind}). "
                f"Use one of: {', '.join(ARCHITECTURES)}."
            )
        self.tokenizer = self._load(transformers.AutoTokenizer)
        self.opening, self.closing = self._around_a_message()

    @property
    def window(self) -> int:
        """Past a sliding window the model was not trained to attend, so that is its limit too."""
        limit = self.config.max_position_embeddings
        return min(limit, getattr(self.config, "sliding_window", None) or limit)

    @cached_property
    def model(self) -> Any:
        options = {"dtype": self.dtype, "attn_implementation": ATTENTION}
        with enough_memory():
            return self._load(transformers.AutoModelForCausalLM, **options).to(self.device).eval()

    @cached_property
    def stop_tokens(self) -> set[int]:
        stops = self.model.generation_config.eos_token_id
        return {*(stops if isinstance(stops, list) else [stops]), self.tokenizer.eos_token_id}

    def encode(self, text: str) -> list[int]:
        """A text's tokens. What looks like a control token in it stays text."""
        return self.tokenizer(text, add_special_tokens=False, split_special_tokens=True).input_ids

    def decode(self, tokens: list[int]) -> str:
        """Without control tokens, but for those that mark reasoning."""
        controls = {
            token
            for token, added in self.tokenizer.added_tokens_decoder.items()
            if added.special and not has_reasoning(added.content)
        }
        return self.tokenizer.decode([token for token in tokens if token not in controls]).strip()

    def empty_reasoning(self, first: int) -> list[int]:
        """Where a reply's first token opens a block of reasoning, that block closed at once."""
        end = closing_of(self.decode([first]))
        return [first, *self._marked(f"\n{end}\n\n")] if end else []

    def bytes_needed(self, tokens: int) -> int:
        """For the weights, the cache and its index."""
        config = self.config
        per_token = 2 * config.num_hidden_layers * config.num_key_value_heads * head_width(config)
        cache = tokens * per_token * (1 + 1 / KEYS_PER_LIST)
        return int((self._parameters + cache) * self.dtype.itemsize)

    def bytes_free(self) -> int:
        if self.device.type == "cuda":
            return torch.cuda.mem_get_info(self.device)[0]
        return psutil.virtual_memory().available

    @cached_property
    def _parameters(self) -> int:
        with torch.device("meta"):
            return transformers.AutoModelForCausalLM.from_config(self.config).num_parameters()

    def _around_a_message(self) -> tuple[list[int], list[int]]:
        """The chat template's tokens before a user's message, and from its end to the reply."""
        if not self.tokenizer.chat_template:
            raise BenchError(f"{self.name} has no chat template. Use an instruction-tuned model.")
        opening, _, closing = self.tokenizer.apply_chat_template(
            [{"role": "user", "content": "\ue000"}],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=False,
        ).partition("\ue000")
        if end := closing_of(closing):  # Some templates open a block of reasoning regardless.
            closing += f"\n{end}\n\n"
        return self._marked(opening), self._marked(closing)

    def _marked(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False).input_ids

    def _load(self, kind: Any, **options: Any) -> Any:
        try:
            return kind.from_pretrained(self.name, trust_remote_code=False, **options)
        except (OSError, ValueError) as error:
            raise BenchError(
                f"Cannot load the model {self.name}. Set model to a Hub name that you can reach, "
                f"or to a folder. ({cause_of(error)})"
            ) from None


@contextmanager
def enough_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not is_memory and "allocate memory" not in str(error):
            raise
        raise BenchError(f"The device ran out of memory. {LESS_MEMORY}") from None


def _device(name: str | None) -> torch.device:
    if name is None:
        return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, TypeError) as error:
        raise BenchError(f"No device {name!r} here; try device=cpu. ({cause_of(error)})") from None
