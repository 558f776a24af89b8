"""Tiny random language models. Import this only once torch and transformers are known to exist."""

import re
from functools import cache
from pathlib import Path

import pytest
import torch
import transformers

from longturn.baselines.local.reader import FACT_PROMPT
from longturn.runner import Question
from longturn.suites.cache import read_episodes
from longturn.suites.suite import load_suite
from support import SMALL_MODEL, own_suite, sequence_row

QUESTION = Question("id", "niah", "?", (), "What is the secret number for the heron?", 12)
EPISODE = next(read_episodes(load_suite("demo").tasks["niah"]))
SHORT_TEXTS = [text[:1000].strip() for text in EPISODE.texts]

on_each_device = pytest.mark.parametrize(
    "device", ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
)


@cache
def tokenizer():
    """A real model's tokenizer with fewer words, since all of them are slow to load.

    Each verdict, and "Why", is one token, as in the real one.
    """
    real = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    tasks = load_suite("demo").select()
    texts = [text for task in tasks for text in next(read_episodes(task)).texts]
    texts += [FACT_PROMPT, "A short turn.", "True", "False", "true", "false", "Why"]
    return real.train_new_from_iterator(texts, vocab_size=2000, show_progress=False)


def tiny(architecture="llama", **changes):
    """Saves a model with grouped-query attention in the current folder, and returns its own."""
    shape = {"hidden_size": 48, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8}
    shape |= {"num_attention_heads": 6, "num_key_value_heads": 2, "initializer_range": 0.2}
    shape |= {"max_position_embeddings": 8192, "sliding_window": None, "pad_token_id": None}
    shape |= {"vocab_size": len(tokenizer()), "bos_token_id": 1, "eos_token_id": 2}
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(architecture, **shape | changes)
    folder = Path(f"{architecture}-{len(list(Path().iterdir()))}").resolve()
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return str(folder)


def short_answers():
    """The demo suite, with four tokens an answer: a random model never stops by itself."""
    text = load_suite("demo").path.read_text()
    Path("short.toml").write_text(re.sub(r"(max_new_tokens =) \d+", r"\1 4", text))
    return "short.toml"


def short_texts(extra=""):
    """A suite of two episodes, with two questions after each text. The first has `SHORT_TEXTS`."""
    items = []
    for text in SHORT_TEXTS:
        read, asked = sequence_row(text)["sequence"]
        items += [read, asked, asked | {"question": QUESTION.prompt}]
    rows = [{"sequence": items}, {"sequence": items[3:]}]
    return own_suite(rows, extra=f"max_new_tokens = 4\n{extra}")


def having_read(system, texts):
    system.reset()
    for text in texts:
        system.read(text)
    return system


def probe(*facts):
    return Question("id", "dialong", "?", facts, "", 1)
