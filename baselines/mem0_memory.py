"""`mem0`: the open-source Mem0 library (Chhikara et al., arXiv 2504.19413).

It uses only Longturn's public names, so it can be copied as the start of another library's adapter.
"""

from __future__ import annotations

import logging
import os
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from typing import Any

from ..runner import (
    Answer,
    Endpoint,
    NoReply,
    Question,
    Reply,
    Text,
    Turn,
    answer_from,
    context_of,
    without_reasoning,
)
from ..suites import BenchError
from . import passages_of, quoted_answer

EXTRACTED_AT_ONCE = 20
"""How many turns, or passages of a document, go into one call to the model."""
EXTRACTION_TOKENS = 2000
MEMORY_TOKENS = 100
"""A dry run assumes that a memory has this many tokens."""


@dataclass(kw_only=True)
class Mem0(Endpoint):
    """Without a model, each turn is a memory and the answer quotes them. With `model` and
    `base_url`, the model extracts the memories and writes the answer."""

    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    top_k: int = 5
    extract: bool = True
    """If false, turns are stored as they are, and the model only writes the answers."""

    notes_every_cut = True

    def __post_init__(self) -> None:
        if type(self.top_k) is not int or self.top_k < 1:
            raise BenchError("--set top_k takes a whole number, 1 or more.")
        if type(self.extract) is not bool:
            raise BenchError("--set extract takes true or false.")
        if self.model is not None or self.base_url is not None:
            self.connect()
        self._memory = _new_memory(str(self.embedder))
        self._memory.llm = self  # Mem0's calls then get the endpoint's options and checks.
        self.drop_costs()

    def describe(self) -> dict[str, Any]:
        return {
            "model": self.model or self.embedder,
            "method": "Mem0" if self._extracts else "Mem0, without extraction",
            "query_aware": True,
            "revisions": {"mem0": version("mem0ai")},
        }

    def context_sent(self, tokens: int, question: Question) -> int:
        return min(tokens, self.top_k * len(question.lookups) * MEMORY_TOKENS)

    def reset(self) -> None:
        self._memory.reset()
        self._user, self._bytes = "user", 0
        self.drop_costs()

    def drop_costs(self) -> None:
        self._spent: dict[str, float] = {}

    def begin(self, episode_id: str) -> None:
        self._user = episode_id

    def read(self, text: Text) -> None:
        # The library dates a memory by today, so the model is told the time with each turn.
        when = f"[{text.time}] " if self._extracts and text.time else ""
        messages = [
            {"role": _role(turn), "name": turn.speaker, "content": f"{when}{turn}"}
            for turn in text.turns
        ] or [{"role": "user", "content": f"{when}{passage}"} for passage in passages_of(text)]
        for first in range(0, len(messages), EXTRACTED_AT_ONCE):
            try:
                added = self._memory.add(
                    messages[first : first + EXTRACTED_AT_ONCE],
                    user_id=self._user,
                    metadata={"time": text.time} if text.time else None,
                    infer=self._extracts,
                )
            except Exception as error:  # Mem0 wraps what the endpoint raises.
                is_ours = isinstance(error.__cause__, BenchError | NoReply)
                raise (error.__cause__ if is_ours and error.__cause__ else error) from None
            self._bytes += sum(len(each["memory"].encode()) for each in added["results"])

    def answer(self, question: Question) -> Answer:
        hits = [self._search(lookup) for lookup in question.lookups]
        places = {id: at for at, id in enumerate(dict.fromkeys(id for h in hits for id in h))}
        memories = list({id: memory for each in hits for id, memory in each.items()}.values())
        if self.model is None:
            answer = quoted_answer(question, [[places[id] for id in h] for h in hits], memories)
        else:
            dated = [f"[{memory.time}] {memory}" if memory.time else memory for memory in memories]
            reply = self.complete(context_of(dated) + question.prompt, question.max_new_tokens)
            self._count(reply)
            answer = answer_from(reply, question)
        spent, self._spent = self._spent, {}
        return replace(answer, usage={**spent, "memory_bytes": self._bytes})

    def close(self) -> None:
        self._memory.close()

    def generate_response(self, messages: list[dict[str, str]], **fields: Any) -> str:
        """Mem0 calls this to extract. A cut reply raises, as Mem0 would read it as no memories."""
        reply = self.complete(messages, EXTRACTION_TOKENS, **fields)
        self._count(reply)
        if reply.cut:
            raise NoReply("the extracted memories were cut. Raise --set max_tokens.")
        return without_reasoning(reply.text)

    @property
    def _extracts(self) -> bool:
        return self.model is not None and self.extract

    def _count(self, reply: Reply) -> None:
        self._spent |= {name: self._spent.get(name, 0) + more for name, more in reply.usage.items()}

    def _search(self, lookup: str) -> dict[str, Text]:
        found = self._memory.search(lookup, filters={"user_id": self._user}, top_k=self.top_k)
        return {
            hit["id"]: Text(
                hit["memory"],
                [Turn(hit["actor_id"], hit["memory"])] if hit.get("actor_id") else [],
                (hit.get("metadata") or {}).get("time"),
            )
            for hit in found["results"]
        }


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
