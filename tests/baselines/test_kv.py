import json
from functools import partial
from pathlib import Path

import pytest

from longturn.runner import Question
from support import CHECKOUT, SMALL_MODEL, answers_in, bench, need, read_rows, write_rows

need("torch", "transformers", "psutil")

import torch  # noqa: E402
import transformers  # noqa: E402
from torch.nn.attention.bias import causal_lower_right  # noqa: E402
from torch.nn.functional import scaled_dot_product_attention  # noqa: E402

from longturn.baselines.kv import Kv  # noqa: E402
from longturn.baselines.kv.ivf import index, kernels  # noqa: E402
from longturn.baselines.kv.ivf.index import FIRST, RECENT, Index  # noqa: E402
from longturn.baselines.kv.ivf.probe import Probe  # noqa: E402
from longturn.baselines.local import context  # noqa: E402
from longturn.baselines.local.prefix import Dense, Prefix, Step  # noqa: E402
from tiny import (  # noqa: E402
    EPISODE,
    QUESTION,
    SHORT_TEXTS,
    having_read,
    on_each_device,
    short_answers,
    short_texts,
    tiny,
)

YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 256}
ARCHITECTURES = {
    **{name: {} for name in ("llama", "mistral", "qwen3", "phi3")},
    "qwen2": {"max_position_embeddings": 256, "rope_parameters": YARN | {"rope_theta": 1e4}},
    "smollm3": {"no_rope_layer_interval": 2},
    "granitemoehybrid": {
        "layer_types": ["attention"] * 2,
        "num_local_experts": 0,
        "mamba_n_heads": 8,
        "position_embedding_type": "rope",
        "attention_multiplier": 0.1,
    },
}


def reading(device, model, texts, **options):
    """The tolerances here are those of float32, which is not a GPU's default."""
    return having_read(Kv(model=model, device=device, dtype="float32", **options), texts)


def normal(device, *shape):
    """Random numbers that are the same on every device."""
    return torch.randn(shape).to(device)


def indexed(keys, values):
    made = Index(Prefix(keys, values, keys.shape[1]))
    made.update()
    return made


@on_each_device
@pytest.mark.parametrize("architecture", [*ARCHITECTURES, SMALL_MODEL])
def test_probing_every_list_gives_the_logits_of_the_unmodified_model(
    device, architecture, monkeypatch
):
    monkeypatch.setattr(index, "SEGMENT", 100)
    monkeypatch.setattr(context, "CHUNK", 128)
    changes = ARCHITECTURES.get(architecture)
    name = SMALL_MODEL if changes is None else tiny(architecture, **changes)
    stock = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).to(device)
    system = reading(device, name, [], budget=1)
    texts = "Short.", EPISODE.texts[0][:900], "Hi.", EPISODE.texts[1][:400]
    for text, query in zip(texts, EPISODE.questions, strict=False):
        system.attention = "ivf"
        system.read(text)
        asked = system._cache.reader.checkpoint.encode(query.text)
        whole = system._cache.reader.tokens + asked
        with torch.no_grad():
            wanted = stock(torch.tensor([whole], device=device), logits_to_keep=2).logits[0]
        for system.attention in ("ivf", "ivf", "full"):
            continuation = system.continuation()
            got = torch.stack([continuation.feed(asked[:-1]), continuation.feed(asked[-1:])])
            assert (got - wanted).abs().max() < 1e-3
            assert continuation.attended_share == pytest.approx(1)
    assert system._cache.indexes[0].lists.sizes.shape[1] > 10


@on_each_device
def test_a_lower_budget_reports_fewer_keys(device):
    system, shares = reading(device, tiny(), EPISODE.texts), []
    fixed = (FIRST + RECENT) / system._cache.context.tokens
    for system.budget in (1, 0.5, 0.1, 0.05):
        shares.append(system.answer(QUESTION).usage["attended_share"])
        assert 0.7 * system.budget < shares[-1] <= system.budget + fixed
    system.attention = "window"
    assert system.answer(QUESTION).usage["attended_share"] == pytest.approx(fixed, abs=1e-4)
    assert shares == sorted(shares, reverse=True)


@on_each_device
@pytest.mark.parametrize("in_place", [True, False])
@pytest.mark.parametrize("budget", [0.05, 0.3])
def test_only_the_probed_keys_are_read_and_the_rest_are_estimated(
    device, budget, in_place, monkeypatch
):
    """Compares with a plain loop over heads and lists. The unprobed keys and values are spoilt."""
    torch.manual_seed(0)
    monkeypatch.setattr(kernels, "reads_in_place", lambda cached: in_place and cached.is_cpu)
    made = indexed(normal(device, 2, 1000, 8), normal(device, 2, 1000, 8))
    prefix = made.prefix
    queries, key, value = normal(device, 4, 1, 8), normal(device, 2, 1, 8), normal(device, 2, 1, 8)
    lists, near = made.lists, [*range(FIRST), *range(1000 - RECENT, 1000)]
    wanted, unread, total = [], torch.ones(2, 1000, dtype=torch.bool, device=device), 0
    for head, query in enumerate(queries[:, 0]):
        kv, rows, room = head // 2, list(near), budget * (1000 - len(near))
        keys, values = [key[kv]], [value[kv]]
        for at in (lists.centroids[kv] @ query).argsort(descending=True):
            size, start = int(lists.sizes[kv, at]), int(lists.starts[kv, at])
            room, members = room - size, lists.rows[kv, start : start + size].tolist()
            if room > -1:
                rows += members
            else:
                keys.append(prefix.keys[kv, members].mean(0).expand(size, 8))
                values.append(prefix.values[kv, members].mean(0).expand(size, 8))
        weights = (torch.cat([*keys, prefix.keys[kv, rows]]) @ query).softmax(0)
        wanted.append(weights @ torch.cat([*values, prefix.values[kv, rows]]))
        unread[kv, rows], total = False, total + len(rows)
    prefix.keys[unread] = prefix.values[unread] = torch.nan
    view = Probe(made, budget)
    got = view.extend(queries, key, value, 1, Step())[:, 0]
    assert torch.allclose(got, torch.stack(wanted), atol=1e-5)
    assert float(view.keys_read) == pytest.approx(total / 4)
    assert unread.float().mean() > 0.9 - 2 * budget


@on_each_device
def test_each_text_is_indexed_once_and_a_question_leaves_no_trace(device):
    model = tiny()
    asked, quiet = (
        reading(device, model, EPISODE.texts[:1]),
        reading(device, model, EPISODE.texts[:2]),
    )
    first = asked._cache.indexes[0].lists
    assert asked.answer(QUESTION) == asked.answer(QUESTION)
    assert asked._cache.indexes[0].lists is first
    asked.read(EPISODE.texts[1])
    grown = asked._cache.indexes[0].lists.centroids
    assert torch.equal(grown[:, : first.centroids.shape[1]], first.centroids)
    assert asked.answer(QUESTION) == quiet.answer(QUESTION)


@on_each_device
@pytest.mark.parametrize("options", ["", "--set attention=window", "--set dtype=bfloat16"])
def test_kv_ivf_answers_every_task_type_and_records_its_costs(device, options):
    bench(
        f"run --suite {short_answers()} --system kv-ivf --limit 1 -o p.jsonl --set",
        [f"model={tiny()}"],
        f"--set device={device} {options}",
    )
    rows = read_rows("p.jsonl")
    assert len({row["id"].split("/")[1] for row in rows}) == 5
    assert all(0 < row["usage"]["attended_share"] < 0.5 for row in rows)
    assert all(len(row["usage"]) == 6 + isinstance(row["prediction"], str) for row in rows)


@on_each_device
def test_a_real_model_finds_a_needle_through_the_index(device):
    text = (
        f"{EPISODE.texts[0][:300]} The secret number for the heron is 4821. {'It rained. ' * 150}"
    )
    question = Question("id", "niah", "?", (), QUESTION.prompt, 20)
    system = reading(device, SMALL_MODEL, [text], budget=0.2)
    assert "4821" in system.answer(question).prediction
    system.attention = "window"
    assert "4821" not in system.answer(question).prediction


@on_each_device
@pytest.mark.parametrize("tokens", [1, 24])
@pytest.mark.parametrize("way", ["full", "ivf", "window"])
def test_bfloat16_on_large_keys_is_within_twice_the_fused_kernels_error(device, way, tokens):
    """Qwen2.5's keys have a bias of hundreds, so scores are large and lie close together."""
    torch.manual_seed(0)
    rows, width = FIRST + RECENT if way == "window" else 1500, 64
    keys = (normal(device, 2, rows + tokens, width) + 60 * normal(device, 2, 1, width)).bfloat16()
    values = normal(device, 2, rows + tokens, width).bfloat16()
    queries = (3 * normal(device, 6, tokens, width)).bfloat16()

    def fused(dtype):
        cached = (each.repeat_interleave(3, 0)[None].to(dtype) for each in (keys, values))
        mask = causal_lower_right(tokens, rows + tokens)
        return scaled_dot_product_attention(queries[None].to(dtype), *cached, mask)[0]

    def error(got):
        return (got - fused(torch.float64)).norm() / fused(torch.float64).norm()

    made = indexed(keys[:, :rows].clone(), values[:, :rows].clone())
    view = {"full": Dense(made.prefix), "ivf": Probe(made, 1), "window": Probe(made, 0)}[way]
    got = view.extend(queries, keys[:, rows:], values[:, rows:], width**-0.5, Step())
    assert got.dtype == torch.bfloat16
    assert error(got) <= 2 * error(fused(torch.bfloat16)) < 0.01

    rounded = queries[:, -1:] @ keys.repeat_interleave(3, 0).mT * width**-0.5
    naive = rounded.float().softmax(-1) @ values.repeat_interleave(3, 0).float()
    assert (naive - got[:, -1:]).norm() > 0.05 * naive.norm()  # The keys are hard enough.


@on_each_device
def test_the_estimates_for_unprobed_lists_stay_precise_with_a_bfloat16_cache(device):
    torch.manual_seed(0)
    keys = (normal(device, 2, 1501, 64) + 60 * normal(device, 2, 1, 64)).bfloat16()
    values, queries = normal(device, 2, 1501, 64).bfloat16(), normal(device, 6, 1, 64).bfloat16()
    narrow, wide = (
        Probe(indexed(k[:, 1:].clone(), v[:, 1:].clone()), 0.05).extend(
            q, k[:, :1], v[:, :1], 0.125, Step()
        )
        for q, k, v in ((queries, keys, values), (queries.float(), keys.float(), values.float()))
    )
    assert (narrow - wide).norm() < 0.004 * wide.norm()


@on_each_device
@pytest.mark.parametrize("count", [1, 40, 300])
def test_the_best_lists_are_those_of_topk(device, count):
    torch.manual_seed(0)
    scores = normal(device, 2, 3, 300) * 100
    scores[..., :20] = scores[..., :20].round().clamp(-1, 0)  # Ties, and zeros of both signs.
    best = kernels.best_first(scores, count)
    assert torch.equal(scores.gather(-1, best), scores.topk(count).values)
    assert all(len(set(row)) == count for row in best.flatten(0, 1).tolist())


@on_each_device
@pytest.mark.parametrize("attention", ["ivf", "full", "window"])
def test_branches_in_one_pass_get_the_logits_that_each_gets_alone(device, attention, monkeypatch):
    system = reading(device, tiny(), EPISODE.texts[:1], attention=attention)
    monkeypatch.setattr(context, "CHUNK", 40)
    monkeypatch.setattr("longturn.baselines.kv.ivf.probe.numbers_at_once", lambda _: 20_000)
    branches = [list(range(10 * n, 10 * n + n)) for n in (7, 1, 19, 12, 45, 3, 30)]
    alone = [system.continuation().feed([5, 6, *each]) for each in branches]
    together = system.continuation()
    together.feed([5, 6])
    assert (together.branch(branches) - torch.stack(alone)).abs().max() < 1e-3
    assert (together.feed(branches[0]) - alone[0]).abs().max() < 1e-3


@on_each_device
def test_many_short_reads_seldom_copy_the_cache(device):
    system, buffers = reading(device, tiny(), [EPISODE.texts[0]]), []
    for _ in range(40):
        system.read("A short turn.")
        buffers.append(system._cache.context.layers[0].keys)
    assert len({buffer.data_ptr() for buffer in buffers}) <= 3


@on_each_device
def test_the_whole_cache_and_its_index_count_as_kept_at_any_budget(device):
    model = tiny()
    full, ivf = (reading(device, model, EPISODE.texts, attention=way) for way in ("full", "ivf"))
    cache = full._cache.context.tokens * 2 * 2 * 2 * 8 * 4
    assert full.answer(QUESTION).usage["memory_bytes"] == cache
    kept = {ivf.answer(QUESTION).usage["memory_bytes"] for ivf.budget in (0.02, 0.5)}
    assert len(kept) == 1 and cache * 1.12 < kept.pop() < cache * 1.16


def test_a_run_recorded_without_device_and_dtype_resumes_and_one_in_another_dtype_does_not():
    command = f"run --suite {short_answers()} --system kv-ivf --task niah -o p.jsonl"
    command += " --set device=cpu --set dtype=float32 --set"
    model, file = [f"model={tiny()}"], Path("p.jsonl.run.json")
    bench(command, model, "--limit 1")
    record = json.loads(file.read_text())
    revisions = record["about"]["revisions"]
    assert (revisions.pop("device"), revisions["dtype"]) == ("cpu", "float32")
    revisions["dtype"] = "bfloat16"
    file.write_text(json.dumps(record))
    assert "dtype was 'bfloat16'" in bench(command, model, "--limit 2", code=2).stderr
    del revisions["dtype"]
    file.write_text(json.dumps(record))
    assert "(9 from before)" in bench(command, model, "--limit 2").stdout


def test_a_sweep_reads_each_episode_once_and_answers_as_separate_runs_do(monkeypatch):
    command = f"run --suite {short_texts()} --system kv-ivf --set model={tiny()}"
    sweep = "-o p.jsonl --sweep attention=ivf,full --sweep budget=0.05,0.5"
    prefill, prefills = context.Context.prefill, []
    monkeypatch.setattr(context.Context, "prefill", lambda *given: prefills.append(prefill(*given)))
    bench(command, sweep, "--limit 1")
    assert len(prefills) == len(SHORT_TEXTS)

    alone = {
        "p.attention-ivf-budget-0.05.jsonl": "--set budget=0.05",
        "p.attention-ivf-budget-0.5.jsonl": "--set budget=0.5",
        "p.attention-full.jsonl": "--set attention=full",  # It has no budget, so it is run once.
    }
    assert {file.name for file in Path().glob("p.*.jsonl")} == alone.keys()
    reading_times = {tuple(row["usage"]["read_s"] for row in read_rows(file)) for file in alone}
    assert len(reading_times) == 1 and sum(reading_times.pop()) > 0

    write_rows(read_rows("p.attention-full.jsonl")[:4], "p.attention-full.jsonl")
    assert "(4 from before)" in bench(command, sweep, "--limit 2").stdout
    for file, flags in alone.items():
        bench(command, flags, "--limit 2 --restart -o alone.jsonl")
        assert answers_in(file) == answers_in("alone.jsonl")


def test_a_run_that_the_last_release_left_half_finished_resumes(monkeypatch):
    """The record names a real model. Only its first layer is run, since any answer will do."""
    one_layer = partial(transformers.AutoConfig.from_pretrained, num_hidden_layers=1)
    monkeypatch.setattr(transformers.AutoConfig, "from_pretrained", one_layer)
    for file in (CHECKOUT / "tests/released/75e0b5c").glob("kv-ivf.jsonl*"):
        Path(file.name).write_bytes(file.read_bytes())
    record = json.loads(Path("kv-ivf.jsonl.run.json").read_text())
    now = Kv(model=SMALL_MODEL, device="cpu").describe()["revisions"]
    record["about"]["revisions"] |= {key: now[key] for key in ("torch", "transformers", "dtype")}
    Path("kv-ivf.jsonl.run.json").write_text(json.dumps(record))
    run = "run --suite demo --task niah --system kv-ivf --set budget=0.5 --limit 1 -o kv-ivf.jsonl"
    assert "9 of 9 answers (8 from before)" in bench(run, f"--set model={SMALL_MODEL}").stdout


def test_the_clustering_of_a_gpu_gives_the_same_lists_without_index_add(monkeypatch):
    torch.manual_seed(0)
    keys, values = normal("cpu", 2, 900, 8), normal("cpu", 2, 900, 8)
    on_a_cpu = indexed(keys, values).lists
    monkeypatch.setattr(kernels, "reads_in_place", lambda _: False)
    monkeypatch.setattr(torch.Tensor, "index_add_", None)
    plain = indexed(keys, values).lists
    assert torch.equal(plain.rows, on_a_cpu.rows)
    assert torch.allclose(plain.mean_values, on_a_cpu.mean_values, atol=1e-6)
