"""Making a press from its name and options, and prefilling under it as kvpress's pipeline does.

Finch and the decoding presses are refused, since they need the question. A context that is too
short for a press, such as 64 tokens for SnapKV, fails its questions.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import kvpress
import torch
from torch import Tensor
from torch.nn.attention import sdpa_kernel
from transformers import AttentionInterface, DynamicCache

from ...core.errors import BenchError, cause_of
from ...runner.loading import import_class
from ..local.context import ATTENTION, CHUNK, KERNELS, Context
from ..local.prefix import Dense, Prefix, Step

RATIO, AFTER_A_CACHE = "compression_ratio", "longturn-after-a-cache"
PRESSES = {
    name.removesuffix("Press"): getattr(kvpress, name)
    for name in kvpress.__all__
    if name.endswith("Press") and name not in ("BasePress", "ScorerPress")
}
NEED_THE_QUESTION = (kvpress.FinchPress, kvpress.DecodingPress, kvpress.PrefillDecodingPress)


RENUMBERING = (kvpress.KeyRerotationPress, kvpress.RestoreKVPress)
"""After these presses, positions go on from the number of rows kept."""
NEED_ONLY_THE_CACHE = ("SnapKV", "StreamingLLM", "Knorm", "KeyDiff", "TOVA", "Random", "QFilter")
"""The library's other presses score a key by its token's hidden state, which is not kept."""


def makers_of(names: str) -> list[Callable[..., Any]]:
    """`Outer+Inner` is a press that wraps another. A name may also be `module:Class`."""
    makers = [import_class(name) if ":" in name else _shipped(name) for name in names.split("+")]
    for maker in makers:
        if isinstance(maker, type) and issubclass(maker, NEED_THE_QUESTION):
            raise _needs_the_question(maker)
    if "press" in _parameters(makers[-1]) and not takes_budget(makers):
        raise BenchError(f"{names} wraps another press. Name that too, as in {names}+SnapKV.")
    return makers


def name_of(maker: Callable[..., Any]) -> str:
    return maker.__name__.removesuffix("Press")


def takes_budget(makers: list[Callable[..., Any]]) -> bool:
    """DMS and PerLayerCompression override the ratio of the press that they wrap."""
    overriding = (kvpress.DMSPress, kvpress.PerLayerCompressionPress)
    has_ratio = any(RATIO in _parameters(maker) for maker in makers)
    return has_ratio and not any(maker in overriding for maker in makers)


def make_press(
    makers: list[Callable[..., Any]], budget: float | None, options: Mapping[str, Any]
) -> Any:
    """Each option goes to the presses that have it, and so does the budget."""
    names = "+".join(map(name_of, makers))
    known = {name for maker in makers for name in _parameters(maker)} - {RATIO, "press"}
    offered = f"Its options, for --set options.NAME=VALUE: {', '.join(sorted(known)) or 'none'}."
    if unknown := options.keys() - known:
        raise BenchError(f"{names} has no option {', '.join(sorted(unknown))}. {offered}")
    if budget is not None and not takes_budget(makers):
        raise BenchError(f"{names} has no ratio to set, so leave out budget. {offered}")

    press, given = None, {**options} if budget is None else {**options, RATIO: 1 - budget}
    for maker in reversed(makers):
        own = {name: value for name, value in given.items() if name in _parameters(maker)}
        try:
            press = maker(**own) if press is None else maker(press=press, **own)
        except (AssertionError, TypeError, ValueError) as error:
            raise BenchError(f"Cannot make {names}: {cause_of(error)}. {offered}") from None
        if not isinstance(press, kvpress.BasePress):
            raise BenchError(f"{maker.__name__} does not make a press of kvpress.")
    for part in parts_of(press):
        if isinstance(part, NEED_THE_QUESTION) or getattr(part, "decoding", False):
            raise _needs_the_question(type(part))
    return press


def parts_of(press: Any) -> Iterator[Any]:
    """The press, and all that it wraps or composes."""
    yield press
    for inner in (getattr(press, "press", None), *getattr(press, "presses", ())):
        if inner is not None:
            yield from parts_of(inner)


def _shipped(name: str) -> Callable[..., Any]:
    by_key = {known.lower(): known for known in PRESSES}
    key = name.strip().lower().replace("_", "").replace("-", "").removesuffix("press")
    if key not in by_key:
        close = [by_key[each] for each in get_close_matches(key, by_key)] or sorted(PRESSES)
        raise BenchError(f"kvpress has no press {name!r}. Use {', '.join(close)}, or module:Class.")
    return PRESSES[by_key[key]]


def _parameters(maker: Callable[..., Any]) -> list[str]:
    return [name for name in inspect.signature(maker).parameters if not name.startswith("_")]


def _needs_the_question(kind: type) -> BenchError:
    return BenchError(
        f"{name_of(kind)} compresses once it has the question or while it answers. Here a context "
        "is compressed once, before its questions. Use another press."
    )


def needs_weights(press: Any) -> bool:
    """Whether the press reads all the attention weights, which no fused kernel gives."""
    return any(isinstance(part, kvpress.ObservedAttentionPress) for part in parts_of(press))


def can_go_on(press: Any) -> bool:
    """Whether the press can choose among the keys that it kept and those of a later text."""
    kind = type(press)
    is_own = not kind.__module__.startswith("kvpress.")
    only_scores = getattr(kind, "compress", None) is kvpress.ScorerPress.compress
    return only_scores and (is_own or name_of(kind) in NEED_ONLY_THE_CACHE)


def _after_a_cache(
    _: Any, query: Tensor, key: Tensor, value: Tensor, *__: object, **options: Any
) -> tuple[Tensor, None]:
    """Causal attention for a later text, a chunk at a time. transformers' own would make a mask of
    all its tokens by all the keys."""
    before = key.shape[2] - query.shape[2]
    view = Dense(Prefix(key[0], value[0], before))
    scale = options.get("scaling") or query.shape[-1] ** -0.5
    chunks = (each[0].split(CHUNK, 1) for each in (query, key[:, :, before:], value[:, :, before:]))
    steps = enumerate(zip(*chunks, strict=True))
    outputs = [view.extend(q, k, v, scale, Step(n * CHUNK)) for n, (q, k, v) in steps]
    return torch.cat(outputs, 1).transpose(0, 1)[None], None


AttentionInterface.register(AFTER_A_CACHE, _after_a_cache)


@torch.no_grad()
def pressed(model: Any, press: Any, tokens: list[int], earlier: Context | None) -> Context:
    """Prefill the tokens that `earlier` has not read. What it evicted does not come back."""
    cache, modules = DynamicCache(), [layer.self_attn for layer in model.model.layers]
    for module in modules:
        module.masked_key_indices = None
    for number, layer in enumerate(earlier.layers if earlier else ()):
        keys, values = layer.cached
        cache.update(keys[None], values[None], number)
    first = earlier.tokens if earlier else 0
    ids, places = torch.tensor([tokens[first:]]), torch.arange(first, len(tokens))[None]
    # KVCompose makes a second pass with the same arguments, so a first text is given no positions.
    given = {"input_ids": ids} | ({"position_ids": places} if earlier else {})
    given = {name: each.to(model.device) for name, each in given.items()}
    torch.manual_seed(0)  # Some presses draw at random, and a resumed run must draw the same.
    fused = AFTER_A_CACHE if earlier else "sdpa"
    model.set_attn_implementation("eager" if needs_weights(press) else fused)
    pressing = _Evicting(press, len(tokens)) if can_go_on(press) else press
    try:
        with sdpa_kernel(KERNELS), pressing(model):
            model.model(**given, past_key_values=cache, use_cache=True)
    finally:
        model.set_attn_implementation(ATTENTION)
    layers = [_prefix(*pair) for pair in zip(cache.layers, modules, strict=True)]
    renumbers = any(isinstance(part, RENUMBERING) for part in parts_of(press))
    return Context(model, layers, len(tokens), layers[0].length if renumbers else len(tokens))


@dataclass
class _Evicting(kvpress.BasePress):
    """Keeps a press's share of all the tokens that were read, and keeps them in their order."""

    press: Any
    tokens: int

    def post_init_from_model(self, model: Any) -> None:
        self.press.post_init_from_model(model)

    def forward_hook(self, module: Any, input: Any, kwargs: Any, output: Any) -> Any:
        layer, hidden = kwargs["past_key_values"].layers[module.layer_idx], kwargs["hidden_states"]
        rows, press = layer.keys.shape[2], copy(self.press)
        kept = max(1, int(self.tokens * (1 - press.compression_ratio)))
        # A later text that is shorter than the press's window waits to be pressed with the next.
        is_too_short = rows > hidden.shape[1] and hidden.shape[1] <= getattr(
            press, "window_size", 0
        )
        if kept < rows and not is_too_short:
            press.compression_ratio = 1 - (kept + 0.5) / rows
            scores = press.score(module, hidden, layer.keys, layer.values, output[1], kwargs)
            if scores.shape[-1] != rows:
                raise late_text_refused(name_of(type(press)))
            best = scores.topk(kept).indices.sort().values[..., None]
            layer.keys, layer.values = (
                each.take_along_dim(best, 2) for each in (layer.keys, layer.values)
            )
        return output


def late_text_refused(name: str) -> BenchError:
    return BenchError(
        f"A text follows a question here, and {name} can only press a whole context, which would "
        f"bring back what it evicted. Leave this task out, or use {', '.join(NEED_ONLY_THE_CACHE)}."
    )


def _prefix(layer: Any, module: Any) -> Prefix:
    """A press that evicts by head leaves the evicted rows in the cache, and only lists them."""
    keys: Tensor = layer.keys[0]
    kept, evicted = None, module.masked_key_indices
    if evicted is not None:
        kept = keys.new_ones(keys.shape[:2], dtype=torch.bool)
        kept[evicted[1], evicted[2]] = False
        module.masked_key_indices = None
    return Prefix(keys, layer.values[0], keys.shape[1], kept)
