"""The benchmark `kv_speed.py`, on a tiny model. Nothing here depends on how long a step takes."""

from importlib import import_module

import pytest

from support import CHECKOUT, need

need("torch", "transformers", "psutil")

import torch  # noqa: E402

from tiny import on_each_device  # noqa: E402


@pytest.fixture
def kv_speed(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "benchmarks")
    return import_module("kv_speed")


@pytest.fixture
def trial(kv_speed, device):
    small = {"vocab_size": 99, "hidden_size": 32, "intermediate_size": 32, "head_dim": 8}
    shape = kv_speed.SHAPE | small | {"num_hidden_layers": 2, "initializer_range": 0.2}
    return kv_speed.Trial(200, shape, 1, torch.device(device), torch.float32)


@on_each_device
@torch.inference_mode()
def test_the_three_ways_that_are_timed_compute_the_same_logits(kv_speed, trial):
    logits = []
    for kind in kv_speed.WAYS.values():
        way = kind(trial.model(kind.attention), trial.budget)
        way.prefill([n * n % 99 for n in range(trial.tokens)])
        if hasattr(way, "index"):
            way.index()
        logits.append(torch.stack([way.ask([1, 2]), way.decode(3), *way.judge([[4, 5], [6]])]))
    assert all((each - logits[0]).abs().max() < 1e-3 for each in logits[1:])
    assert (logits[0][0] - logits[0][1]).abs().max() > 0.1


@on_each_device
def test_every_step_is_timed_and_only_kv_ivf_builds_an_index(kv_speed, trial):
    for name in kv_speed.WAYS:
        took, peak = kv_speed.measure(name, trial)
        assert set(kv_speed.STEPS) - set(took) == (set() if name == "kv-ivf" else {"index"})
        assert peak > 0


def test_the_shape_has_the_default_models_four_billion_weights(kv_speed):
    trial = kv_speed.Trial(0, kv_speed.SHAPE, 1, torch.device("meta"), torch.bfloat16)
    assert round(trial.model("sdpa").num_parameters() / 1e9, 2) == 4.02
