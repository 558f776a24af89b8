"""Sentence embeddings from an ONNX model, without torch."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from ...core.errors import BenchError, cause_of
from ..extras import require_extra

if TYPE_CHECKING:
    import numpy as np

MINILM = "Xenova/all-MiniLM-L6-v2"
MAX_TOKENS = 256


class Embedder:
    """Gives mean-pooled unit vectors. They are cached, since episodes share their filler text."""

    def __init__(self, model: str = MINILM) -> None:
        require_extra("text-ivf", "onnxruntime", "tokenizers")
        import onnxruntime
        from tokenizers import Tokenizer

        self._tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
        # MiniLM's file would pad and cut every text to 128 tokens.
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(
            _file(model, "onnx/model.onnx"), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]
        self._vector = lru_cache(maxsize=2**16)(self._embed)

    def __call__(self, texts: Sequence[str]) -> np.ndarray:
        import numpy as np

        return np.stack([self._vector(text) for text in texts])

    def _embed(self, text: str) -> np.ndarray:
        """Texts are embedded one by one, since a batch would change each vector a little."""
        import numpy as np

        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, {name: feed[name] for name in self._inputs})[0]
        mean = np.asarray(states)[0].mean(0)
        return mean / np.linalg.norm(mean)


def _file(model: str, name: str) -> str:
    from huggingface_hub import hf_hub_download

    if Path(model, name).is_file():
        return str(Path(model, name))
    try:
        return hf_hub_download(model, name)
    except (OSError, ValueError) as error:
        raise BenchError(
            f"Cannot load {name} of {model}. Set embedder to a Hub name that you can reach, or to "
            f"a folder with that file. ({cause_of(error)})"
        ) from None
