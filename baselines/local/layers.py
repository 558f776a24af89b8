"""Checking that our cache can replace the one that a model's layers use."""

from __future__ import annotations

from typing import Any

import torch

SOFTMAX_LAYERS = {"attention", "full_attention", "sliding_attention"}
PLAIN_PARTS = {"q_proj", "k_proj", "v_proj", "qkv_proj", "o_proj", "q_norm", "k_norm"}
"""An attention module with weights beyond these does something that one softmax does not."""


def cache_shape(config: Any) -> tuple[int, int, int]:
    """The number of layers, the number of KV heads, and the width of a head."""
    heads = config.num_attention_heads
    width = getattr(config, "head_dim", None) or config.hidden_size // heads
    return config.num_hidden_layers, getattr(config, "num_key_value_heads", None) or heads, width


def obstacle(model: Any) -> str | None:
    """Why a model cannot be served, or None if it can. The weights need not be loaded."""
    config = model.config
    if others := set(getattr(config, "layer_types", None) or ()) - SOFTMAX_LAYERS:
        return f"it has layers of type {', '.join(sorted(others))}"
    if config.get_text_config() is not config:
        return "it is not a model of text alone"
    if any(isinstance(module, torch.nn.Conv1d) for module in model.modules()):
        return "it has state-space or convolution layers"
    layers = getattr(model.base_model, "layers", ())
    modules = [getattr(layer, "self_attn", None) for layer in layers]
    if not modules or None in modules or not model.is_backend_compatible():
        return "its layers have no self-attention that can be replaced"
    weights = [name for module in modules if module for name, _ in module.named_parameters()]
    if others := {name.partition(".")[0] for name in weights} - PLAIN_PARTS:
        return f"its attention has {', '.join(sorted(others))}"
    if getattr(config, "attn_logit_softcapping", None):
        return "its attention caps its scores"
    if getattr(config, "num_kv_shared_layers", None):
        return "its layers share their keys"
    if (getattr(config, "rope_parameters", None) or {}).get("rope_type") == "longrope":
        return "with LongRoPE, a cached key goes stale as the context grows"
    return None
