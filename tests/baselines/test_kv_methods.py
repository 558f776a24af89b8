"""The contract of an attention method, for each shipped one and for each form of a user's own."""

import math
import sys
from pathlib import Path

import pytest
import yaml

from longturn.runner import BenchError
from support import CHECKOUT, answers_in, bench, need, read_rows

need("torch", "transformers", "psutil")

import torch  # noqa: E402
import transformers  # noqa: E402
from torch.nn.functional import scaled_dot_product_attention  # noqa: E402

from longturn.baselines.kv import Kv, attention  # noqa: E402
from longturn.baselines.kv.ivf.index import Index  # noqa: E402
from longturn.baselines.kv.ivf.probe import Probe  # noqa: E402
from longturn.baselines.kv.methods import METHODS, Method  # noqa: E402
from longturn.baselines.local import context, reader  # noqa: E402
from longturn.baselines.local.prefix import Dense, Prefix, Step  # noqa: E402
from tiny import (  # noqa: E402
    EPISODE,
    QUESTION,
    SHORT_TEXTS,
    having_read,
    on_each_device,
    probe,
    short_answers,
    short_texts,
    tiny,
)

OWN = """
import torch
made = []
class Base:
    def __init__(self, keys, values, layer, level=1):
        self.keys, self.values = keys, values
        made.append((layer, keys.clone(), level))
    def products(self, queries):
        return queries @ self.keys.repeat_interleave(len(queries) // len(self.keys), 0).mT
class Scores(Base):
    def score(self, queries): return self.products(queries)
class Compresses(Base):
    nbytes = 10
    def compressed(self): return self.keys, self.values
class Attends(Base):
    def attend(self, queries, scale, budget):
        scores, group = self.products(queries) * scale, len(queries) // len(self.keys)
        output = scores.softmax(-1) @ self.values.repeat_interleave(group, 0)
        return output, scores.logsumexp(-1), self.keys.shape[1]
class ByKvHead(Base):
    def score(self, queries): return self.products(queries)[:2]
class OnlyKeys(Compresses):
    def compressed(self): return self.keys
class OnlyOutput(Base):
    def attend(self, queries, scale, budget): return queries
class NoSize(Base):
    def compressed(self): return self.keys, self.values
class Raises(Base):
    def score(self, queries): return 1 / 0
class Writes(Scores):
    def __init__(self, keys, values, layer): super().__init__(keys.mul_(2), values, layer)
class Both(Scores, Attends): pass
"""
EXACT_AT_A_BUDGET_OF_1 = ["ivf", "pages", "top-k", "own:Scores", "own:Compresses", "own:Attends"]
LATE_TEXTS = "Short.", EPISODE.texts[0][:1500], EPISODE.texts[1][:700]
BRANCHES = [list(range(10 * n, 10 * n + n)) for n in (7, 1, 19, 12)]


@pytest.fixture(autouse=True)
def _own_methods(monkeypatch):
    Path("own.py").write_text(OWN)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(attention, "SCORES_AT_ONCE", 20_000)  # So there are several batches.


def system_of(name, model=None, device="cpu", **settings):
    return Kv(model=model or tiny(), device=device, dtype="float32", attention=name, **settings)


def logits_after_each_text(system):
    """For each text, the logits of a question that follows it, and then those of some facts."""
    system.reset()
    for text in LATE_TEXTS:
        system.read(text)
        continuation = system.continuation()
        asked = torch.stack([continuation.feed([5, 6, 7]), continuation.feed([8])])
        yield torch.cat([asked, continuation.branch(BRANCHES)])


def stock_logits(model, tokens):
    """The same from transformers' own model, which reads everything in one pass."""
    follow = [[5, 6, 7], [5, 6, 7, 8], *([5, 6, 7, 8, *branch] for branch in BRANCHES)]
    with torch.no_grad():
        inputs = (torch.tensor([tokens + each], device=model.device) for each in follow)
        return torch.stack([model(each, use_cache=False).logits[0, -1] for each in inputs])


@on_each_device
@pytest.mark.parametrize("name", EXACT_AT_A_BUDGET_OF_1)
def test_at_a_budget_of_1_a_method_gives_full_attentions_logits(device, name):
    system = system_of(name, folder := tiny(), device, budget=1)
    stock = transformers.AutoModelForCausalLM.from_pretrained(folder).to(device)
    for logits in logits_after_each_text(system):
        assert (logits - stock_logits(stock, system._cache.reader.tokens)).abs().max() < 1e-3


def rounded(groups, bits):
    least, greatest = groups.amin(-1, keepdim=True), groups.amax(-1, keepdim=True)
    step = (greatest - least) / (2**bits - 1)
    return ((groups - least) / step).round() * step + least


def plain_method(name, options, keys, values, query, layer):
    """For one head's context and one query: the keys, the values, and each key's rank."""
    keys, values, tokens = keys.clone(), values.clone(), len(keys)
    if name == "quantised":
        for start in range(0, tokens - tokens % 128, 32):
            keys[start : start + 32] = rounded(keys[start : start + 32].T, options["bits"]).T
        values[:-128] = rounded(values[:-128], options["bits"])
    if name == "quantised" or layer < options.get("dense_layers", 0):
        return keys, values, None
    if name == "top-k":
        return keys, values, (keys @ query).tolist()
    pages = keys.split(16)
    bounds = [torch.maximum(query * p.amin(0), query * p.amax(0)).sum().item() for p in pages]
    return keys, values, [bounds[at // 16] for at in range(tokens)]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("top-k", {}),
        ("pages", {}),
        ("pages", {"dense_layers": 1}),
        ("quantised", {"bits": 2}),
        ("quantised", {"bits": 4}),
    ],
)
def test_a_shipped_method_equals_a_plain_version_of_it_in_float64(name, options):
    system = system_of(name, folder := tiny(), budget=0.2, options=options)
    read = system._cache.reader

    def plain(module, query, key, value, *_, scaling, **__):
        tokens, group = len(read.tokens), query.shape[1] // key.shape[1]
        output = scaled_dot_product_attention(query, key, value, is_causal=True, enable_gqa=True)
        for head, at in (
            (h, t) for h in range(query.shape[1]) for t in range(tokens, key.shape[2])
        ):
            q, k, v = query[0, head, at], key[0, head // group], value[0, head // group]
            *seen, ranks = plain_method(name, options, k[:tokens], v[:tokens], q, module.layer_idx)
            others = sorted(range(4, tokens - 64), key=lambda n: -ranks[n]) if ranks else []
            dropped = others[math.ceil(0.2 * len(others)) :]
            k, v = (
                torch.cat([seen[0], k[tokens : at + 1]]),
                torch.cat([seen[1], v[tokens : at + 1]]),
            )
            scores = k @ q * scaling
            scores[dropped] = -math.inf
            output[0, head, at] = scores.softmax(0) @ v
        return output.transpose(1, 2), None

    transformers.AttentionInterface.register("plain", plain)
    chosen = {"dtype": torch.float64, "attn_implementation": "plain"}
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, **chosen)
    for logits in logits_after_each_text(system):
        assert (logits - stock_logits(model, read.tokens)).abs().max() < 1e-3
    exact = stock_logits(transformers.AutoModelForCausalLM.from_pretrained(folder), read.tokens)
    assert (logits - exact).abs().max() > 0.02  # The method has made a difference.


def test_equal_budgets_read_equal_shares():
    model = tiny()
    systems = (system_of(name, model) for name in ("ivf", "pages", "top-k"))
    answers = [having_read(each, EPISODE.texts).answer(QUESTION) for each in systems]
    shares = [answer.usage["attended_share"] for answer in answers]
    assert min(shares) > 0.1 and max(shares) - min(shares) < 0.01


def test_a_method_is_made_once_after_each_text_from_the_keys_in_their_order():
    run = f"run --suite {short_texts()} --limit 1 --system kv --set model={tiny()}"
    bench(run, "-o p.jsonl --sweep attention=ivf,own:Scores --sweep budget=0.1,0.5")
    made = list(sys.modules["own"].made)
    lengths = [keys.shape[1] for layer, keys, _ in made if layer == 0]
    assert len(made) == 2 * len(lengths) and lengths == sorted(set(lengths)) and lengths[1:]
    whole = having_read(Kv(model=run.rpartition("=")[2], attention="full"), SHORT_TEXTS)
    assert torch.equal(made[-1][1], whole._cache.context.layers[1].cached[0])


def test_one_sweep_over_methods_prefills_once_and_answers_as_each_does_alone(monkeypatch):
    monkeypatch.setattr(attention, "SCORES_AT_ONCE", 2**18)
    suite = short_texts('[tasks.dialong]\nrecipe = "demo/dialong"\nprobe = "first"')
    run = f"run --suite {suite} --system kv --limit 1 --set model={tiny()}"
    prefill, prefills = context.Context.prefill, []
    monkeypatch.setattr(context.Context, "prefill", lambda *given: prefills.append(prefill(*given)))
    sweep = "--sweep attention=ivf,full,pages,quantised --sweep budget=0.1,0.5"
    bench(run, sweep, "--sweep options.bits=2,4 --set options.dense_layers=1 -o p.jsonl")
    once = len(prefills)
    pages = "pages --set options.dense_layers=1"
    alone = {f"ivf-budget-{b}": f"ivf --set budget={b}" for b in (0.1, 0.5)} | {"full": "full"}
    alone |= {f"pages-budget-{b}": f"{pages} --set budget={b}" for b in (0.1, 0.5)}
    alone |= {f"quantised-options.bits-{n}": f"quantised --set options.bits={n}" for n in (2, 4)}
    assert len(list(Path().glob("p.*.jsonl"))) == len(alone)
    for name, flags in alone.items():
        bench(run, f"--restart -o alone.jsonl --set attention={flags}")
        assert answers_in(f"p.attention-{name}.jsonl") == answers_in("alone.jsonl")
    assert len(prefills) == once * (1 + len(alone))


def test_a_swept_rows_command_makes_it_again_and_only_a_real_kernel_has_a_latency():
    run = f"run --suite {short_texts()} --system kv --set model={tiny()}"
    sweep = "--sweep attention=own:Attends,top-k,quantised --sweep options.bits=2,4"
    bench(run, sweep, "-o p.jsonl --submit kv --author A")
    rows = {
        row.name: read_rows(row / "predictions.jsonl") for row in Path("submissions/mine").iterdir()
    }
    timed = [name for name, lines in rows.items() if "latency_s" in lines[0]["usage"]]
    assert len(rows) == 4 and timed == ["kv-attention-own-Attends"]
    folder = Path("submissions/mine/kv-attention-quantised-options.bits-4")
    about = yaml.safe_load((folder / "submission.yaml").read_text())
    assert about["command"].endswith(sweep) and "budget" not in about
    assert (about["method"], about["settings"]["options"]) == ("quantised (KIVI)", {"bits": 4})


def test_divergence_is_the_mean_kl_from_full_attention_along_the_reply(monkeypatch):
    monkeypatch.setattr(reader, "DIVERGENCE_CHUNK", 5)
    model = tiny()
    window, full = (having_read(system_of(n, model), LATE_TEXTS) for n in ("window", "full"))
    ours, exact = window.continuation(), full.continuation()
    checkpoint, divergences = window._cache.reader.checkpoint, []
    tokens = checkpoint.encode(QUESTION.prompt) + checkpoint.closing
    for _ in range(QUESTION.max_new_tokens):
        q, p = (each.feed(tokens).log_softmax(0) for each in (ours, exact))
        divergences.append(float((p.exp() * (p - q)).sum()))
        tokens = [int(q.argmax())]
    wanted = sum(divergences) / len(divergences)
    assert window.answer(QUESTION).usage["divergence"] == pytest.approx(wanted, abs=1e-4)
    assert wanted > 0.01 and full.answer(QUESTION).usage["divergence"] == 0
    assert "divergence" not in window.answer(probe("A fact.")).usage


def test_memory_is_that_of_the_smaller_form_or_of_the_cache_with_what_a_method_holds():
    model = tiny(head_dim=32)
    settings = {"full": {}, "top-k": {}, "pages": {}, "quantised": {"options": {"bits": 4}}}
    systems = (having_read(system_of(n, model, **s), EPISODE.texts) for n, s in settings.items())
    full, *others = (each.answer(QUESTION).usage["memory_bytes"] for each in systems)
    assert [each / full for each in others] == pytest.approx([1, 1 + 1 / 16, 0.22], abs=0.02)


def test_the_check_before_a_run_counts_what_each_method_of_a_sweep_holds(monkeypatch):
    model = tiny(head_dim=32, max_position_embeddings=2**20)
    first, second = system_of("top-k", model), system_of("quantised", model)
    alone = first._bytes_for(2**19, 9)
    second.follow(first)
    cache = first._cache.reader.checkpoint.cache_bytes(2**19)
    assert first._bytes_for(2**19, 9) - alone == pytest.approx(cache / 8, rel=0.01)


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        ("own:ByKvHead", "own:ByKvHead.score() must return [heads, new tokens, tokens] = [6, "),
        ("own:OnlyKeys", "own:OnlyKeys.compressed() must return the keys, [KV heads, tokens"),
        ("own:OnlyOutput", "own:OnlyOutput.attend() must return the output"),
        ("own:NoSize", "own:NoSize must have nbytes"),
        ("own:Raises", "own:Raises.score() failed: ZeroDivisionError: division by zero (own.py"),
        ("own:Writes", "own:Writes wrote to its keys or values"),
        ("own:Both", "It has score and attend."),
        ("own:Scores --set options.levle=2", "Its options, for --set: options.level."),
        ("own:Scores --sweep options.levle=2,3", "Its options, for --set: options.level."),
        ("quantised --set options.bits=3", "Invalid enum value 3"),
        ("full --set options.bits=2", "full has no options"),
        ("quest", "pages, top-k, quantised, or module:Class"),
    ],
)
def test_a_faulty_method_stops_the_run_with_its_name_and_what_was_expected(flags, said):
    run = f"run --suite {short_answers()} --system kv --task niah -o p.jsonl --set model={tiny()}"
    assert said in bench(run, f"--set attention={flags}", code=2).stderr
    assert not Path("p.jsonl").exists() or read_rows("p.jsonl") == []


def test_running_out_of_memory_in_a_method_gets_the_usual_advice():
    Path("own.py").write_text(OWN.replace("1 / 0", "torch.empty(2**58, dtype=torch.uint8)"))
    with pytest.raises(BenchError, match="smaller model"):
        having_read(system_of("own:Raises"), ["Text."]).answer(QUESTION)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("name", ["ivf", "full", "window", *METHODS])
def test_each_shipped_method_keeps_its_shapes_and_types_at_128k_tokens(name, dtype, monkeypatch):
    """The shapes are the default model's. The meta device computes nothing, and has no kernels."""
    monkeypatch.setattr(attention, "SCORES_AT_ONCE", 2**23)

    def empty(heads, tokens):
        return torch.empty(heads, tokens, 128, dtype=dtype, device="meta")

    prefix = Prefix(empty(8, 131_001), empty(8, 131_001), 131_001)
    if name in METHODS:
        method = Method.named(name, {})
        view = attention.ThroughMethod(method, method.made_for(*prefix.cached, 0), prefix, 0.1)
    elif name == "full":
        view = Dense(prefix)
    else:
        (index := Index(prefix)).update()
        view = Probe(index, 0.1 if name == "ivf" else 0)
    facts = torch.ones(9, 9, dtype=torch.bool, device="meta")
    for tokens, step in ((5, Step()), (1, Step(5)), (9, Step(6, facts))):
        output = view.extend(empty(32, tokens), empty(8, tokens), empty(8, tokens), 0.1, step)
        assert (output.shape, output.dtype, output.is_meta) == ((32, tokens, 128), dtype, True)


def test_the_docs_example_of_attend_is_exact_at_1_and_reads_as_much_as_its_rivals():
    page = (CHECKOUT / "docs/baselines.md").read_text()
    Path("longest.py").write_text(page.split('title="longest.py"')[1].partition("```")[0])
    folder = tiny()
    exact, full = (system_of(name, folder, budget=1) for name in ("longest:Longest", "full"))
    for ours, theirs in zip(*map(logits_after_each_text, (exact, full)), strict=True):
        assert (ours - theirs).abs().max() < 1e-3
    systems = (system_of(name, folder) for name in ("longest:Longest", "top-k"))
    ours, theirs = (having_read(each, EPISODE.texts[:1]).answer(QUESTION) for each in systems)
    assert ours.usage["attended_share"] == pytest.approx(theirs.usage["attended_share"])
