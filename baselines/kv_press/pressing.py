"""Prefilling under a press, as kvpress's pipeline does, and taking the cache that is left."""

from __future__ import annotations

from typing import Any

import kvpress
import torch
from torch import Tensor
from transformers import DynamicCache

from ..local.context import ATTENTION, Context
from ..local.prefix import Prefix
from .presses import parts_of

RENUMBERING = (kvpress.KeyRerotationPress, kvpress.RestoreKVPress)
"""After these presses, positions go on from the number of rows kept."""


def needs_weights(press: Any) -> bool:
    """Whether the press reads all the attention weights, which no fused kernel gives."""
    return any(isinstance(part, kvpress.ObservedAttentionPress) for part in parts_of(press))


@torch.no_grad()
def pressed(model: Any, press: Any, tokens: list[int]) -> Context:
    cache, modules = DynamicCache(), [layer.self_attn for layer in model.model.layers]
    for module in modules:
        module.masked_key_indices = None
    torch.manual_seed(0)  # Some presses draw at random, and a resumed run must draw the same.
    model.set_attn_implementation("eager" if needs_weights(press) else "sdpa")
    try:
        with press(model):
            ids = torch.tensor([tokens], device=model.device)
            model.model(input_ids=ids, past_key_values=cache, use_cache=True)
    finally:
        model.set_attn_implementation(ATTENTION)
    layers = [_prefix(*pair) for pair in zip(cache.layers, modules, strict=True)]
    renumbers = any(isinstance(part, RENUMBERING) for part in parts_of(press))
    return Context(model, layers, len(tokens), layers[0].length if renumbers else len(tokens))


def _prefix(layer: Any, module: Any) -> Prefix:
    """A press that evicts by head leaves the evicted rows in the cache, and only lists them."""
    keys: Tensor = layer.keys[0]
    kept, evicted = None, module.masked_key_indices
    if evicted is not None:
        kept = keys.new_ones(keys.shape[:2], dtype=torch.bool)
        kept[evicted[1], evicted[2]] = False
        module.masked_key_indices = None
    return Prefix(keys, layer.values[0], keys.shape[1], kept)
