"""`mem0`: the open-source Mem0 library (Chhikara et al., arXiv 2504.19413).

Mem0's prompt dates every session today, so the session's own date is put in its place. An
extraction that is cut, refused or not the JSON that Mem0 asks for fails the episode's questions,
where Mem0 would silently store nothing. `memory_bytes` counts the memories' text, and not their
vectors. Mem0 adds keyword and entity search where `fastembed` and `spacy` are installed, and the
extra installs neither.
"""

from __future__ import annotations

import json
import logging
import os
import re
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from ...core.episodes import Text, Turn
from ...core.errors import BenchError
from ...core.prediction import Answer
from ...core.text.dates import moment_of
from ...core.text.reasoning import without_reasoning
from ...runner.endpoint.failures import NoReply
from ...runner.endpoint.replies import Reply
from ...runner.system import Question
from .passages import passages_of
from .quoting import Found
from .reader import MemoryReader

EXTRACTED_AT_ONCE = 20
"""How many turns, or passages of a document, go into one call to the model."""
EXTRACTION_TOKENS = 2000
MEMORY_TOKENS = 100
"""A dry run assumes that a memory has this many tokens."""
REMINDER_TOKENS = 10 * MEMORY_TOKENS + 10 * 75
"""Mem0's prompt also holds up to ten memories, and 300 characters of each of ten earlier turns."""
OBSERVATION_DATE = re.compile(
    r"(?<=## Observation Date\n).*(?=\s+## Current Date\n.*\s+# Output:$)"
)
NO_EXTRACTION = {
    "refused": "the model refused to extract memories.",
    "reasoning-only": "the model's extraction is only reasoning.",
}


@dataclass(kw_only=True)
class Mem0(MemoryReader):
    """Without a model, each turn is a memory. With one, the model extracts the memories."""

    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    extract: bool = True
    """If false, turns are stored as they are, and the model only writes the answers."""
    json_mode: bool = True
    """If false, the request for an extraction has no `response_format`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self._memory = _new_memory(str(self.embedder))
        self._memory.llm = self  # Mem0's calls then get the endpoint's options and checks.

    def describe(self) -> dict[str, Any]:
        about = super().describe()
        # Without extraction, the prompt is still that of the first version.
        prompts = about.get("revisions", {}) if self._extracts else {}
        return about | {
            "model": self.model or self.embedder,
            "method": "Mem0" if self._extracts else "Mem0, without extraction",
            "revisions": prompts | {"mem0": version("mem0ai")},
        }

    def context_sent(self, tokens: int, question: Question) -> int:
        found = self.top_k * len(question.lookups) * MEMORY_TOKENS
        return min(super().context_sent(tokens, question), found)

    def reading_sent(self, text: Text) -> list[tuple[int, int]]:
        from mem0.configs.prompts import ADDITIVE_EXTRACTION_PROMPT

        batches = self._batches(text) if self._extracts else []
        sizes = (len(ADDITIVE_EXTRACTION_PROMPT + json.dumps(batch)) // 4 for batch in batches)
        return [(size + REMINDER_TOKENS, EXTRACTION_TOKENS) for size in sizes]

    def reset(self) -> None:
        super().reset()
        self._memory.reset()
        self._user, self._bytes, self._time = "user", 0, None

    def begin(self, episode_id: str) -> None:
        self._user = episode_id

    def read(self, text: str) -> None:
        super().read(text)
        text = Text.of(text)
        self._time = text.time
        metadata = {"time": text.time} if text.time else None
        for messages in self._batches(text):
            try:
                added = self._memory.add(
                    messages, user_id=self._user, metadata=metadata, infer=self._extracts
                )
            except Exception as error:  # Mem0 wraps what the endpoint raises.
                is_ours = isinstance(error.__cause__, BenchError | NoReply)
                raise (error.__cause__ if is_ours and error.__cause__ else error) from None
            self._bytes += sum(len(each["memory"].encode()) for each in added["results"])

    def look_up(self, queries: Sequence[str]) -> tuple[Found, Sequence[Text]]:
        return self.placed(map(self._search, queries))

    def answer(self, question: Question) -> Answer:
        answer = super().answer(question)
        return replace(answer, usage={**(answer.usage or {}), "memory_bytes": self._bytes})

    def close(self) -> None:
        self._memory.close()

    def generate_response(self, messages: list[dict[str, str]], **fields: Any) -> str:
        """Mem0 calls this to extract. Its open-source edition dates every session today."""
        if self._time:
            moment, (*earlier, last) = moment_of(self._time), messages
            when = moment.date().isoformat() if moment else self._time
            redated = OBSERVATION_DATE.sub(lambda _: when, last["content"])
            messages = [*earlier, last | {"content": redated}]
        assert self.endpoint
        fields = fields if self.json_mode else {}
        reply = self.endpoint.complete(messages, EXTRACTION_TOKENS, **fields)
        return _extraction(reply)

    @property
    def _extracts(self) -> bool:
        return self.model is not None and self.extract

    def _batches(self, text: Text) -> list[list[dict[str, str]]]:
        when = f"[{text.time}] " if self._extracts and text.time else ""
        messages = [
            {"role": _role(turn), "name": turn.speaker, "content": f"{when}{turn}"}
            for turn in text.turns
        ] or [{"role": "user", "content": f"{when}{passage}"} for passage in passages_of(text)]
        starts = range(0, len(messages), EXTRACTED_AT_ONCE)
        return [messages[first : first + EXTRACTED_AT_ONCE] for first in starts]

    def _search(self, query: str) -> list[Text]:
        found = self._memory.search(query, filters={"user_id": self._user}, top_k=self.top_k)
        return [
            Text(
                hit["memory"],
                [Turn(hit["actor_id"], hit["memory"])] if hit.get("actor_id") else [],
                (hit.get("metadata") or {}).get("time"),
            )
            for hit in found["results"]
        ]


def _extraction(reply: Reply) -> str:
    """The reply's JSON. Any other reply raises, as Mem0 would silently read it as no memories."""
    from mem0.memory.utils import extract_json

    if reply.cut:
        raise NoReply("the extracted memories were cut. Raise --set max_tokens.")
    if reply.note in NO_EXTRACTION:
        raise NoReply(NO_EXTRACTION[reply.note])
    text = without_reasoning(reply.text).strip()
    with suppress(ValueError, LookupError, TypeError):
        is_bare = text.startswith("{") and text.endswith("}")
        extracted = json.loads(text if is_bare else extract_json(text), strict=False)
        memories = extracted["memory"] if extracted != {} else []
        if isinstance(memories, list) and all(isinstance(each["text"], str) for each in memories):
            return json.dumps({"memory": memories})
    raise NoReply(
        'the model\'s extraction is not JSON of the form {"memory": [{"text": "…"}]}. '
        f"Use another model, or --set extract=false. It begins: {text[:60]!r}"
    )


def _role(turn: Turn) -> str:
    return "assistant" if turn.speaker.lower() == "assistant" else "user"


def _new_memory(embedder: str) -> Any:
    """Make a store that lives only in this process. It reports nothing and saves nothing."""
    os.environ["MEM0_TELEMETRY"] = "False"
    os.environ.setdefault("MEM0_DIR", tempfile.gettempdir())  # Importing it makes this folder.
    logging.getLogger("mem0").setLevel(logging.ERROR)
    try:
        from mem0 import Memory
        from mem0.memory import telemetry
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError as error:
        raise BenchError(
            f"This system needs {error.name}. In the checkout, run: pip install -e '.[mem0]'"
        ) from None
    if telemetry.MEM0_TELEMETRY:
        raise BenchError("mem0 was imported with its telemetry on. Set MEM0_TELEMETRY=False first.")
    disable_progress_bar()
    try:
        width = SentenceTransformer(embedder).get_embedding_dimension()
    except (OSError, ValueError):
        raise BenchError(
            f"Cannot load {embedder}. Set embedder to a Hub name that you can reach, or a folder."
        ) from None
    store = {"path": ":memory:", "embedding_model_dims": width}
    return Memory.from_config(
        {
            "embedder": {
                "provider": "huggingface",
                "config": {"model": embedder, "embedding_dims": width},
            },
            "vector_store": {"provider": "qdrant", "config": store},
            "llm": {"provider": "openai", "config": {"api_key": "unused"}},
            "history_db_path": ":memory:",
        }
    )
