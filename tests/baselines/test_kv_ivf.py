import re
from pathlib import Path

import pytest

from longturn.runner import Question
from longturn.suites import BenchError, load_suite, read_episodes
from support import SMALL_MODEL, bench, need, read_rows

need("torch", "transformers", "psutil")

import torch  # noqa: E402
import transformers  # noqa: E402

from longturn.baselines.kv_ivf import KvIvf, checkpoint, context, index  # noqa: E402
from longturn.baselines.kv_ivf.prefix import FIRST, RECENT, Prefix, View  # noqa: E402

QUESTION = Question("id", "niah", "?", (), "What is the secret number for the heron?", 12)
EPISODE = next(read_episodes(load_suite("demo").tasks["niah"]))


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Saves a random model with grouped-query attention, and returns its folder."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)

    def make(architecture="llama", **changes):
        shape = {"hidden_size": 48, "intermediate_size": 64, "num_hidden_layers": 2, "head_dim": 8}
        shape |= {"num_attention_heads": 6, "num_key_value_heads": 2, "initializer_range": 0.2}
        shape |= {
            "vocab_size": len(tokenizer),
            "max_position_embeddings": 8192,
            "sliding_window": None,
        }
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(architecture, **shape | changes)
        folder = tmp_path_factory.mktemp(architecture)
        transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return str(folder)

    return make


def short_answers():
    """The demo suite, with four tokens an answer: a random model never stops by itself."""
    text = load_suite("demo").path.read_text()
    Path("short.toml").write_text(re.sub(r"(max_new_tokens =) \d+", r"\1 4", text))
    return "short.toml"


def reading(model, texts, **options):
    system = KvIvf(model=model, device="cpu", **options)
    system.reset()
    for text in texts:
        system.read(text)
    return system


@pytest.mark.parametrize("architecture", [*checkpoint.ARCHITECTURES, SMALL_MODEL])
def test_probing_every_list_gives_the_stock_logits(tiny, architecture, monkeypatch):
    monkeypatch.setattr(index, "SEGMENT", 100)
    monkeypatch.setattr(context, "CHUNK", 128)
    name = SMALL_MODEL if architecture == SMALL_MODEL else tiny(architecture)
    stock = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    system = reading(name, [])
    for text in ("Short.", EPISODE.texts[0][:900], "Hi.", EPISODE.texts[1][:400]):
        system.read(text)
        for query, attention in zip(EPISODE.queries, ("ivf", "ivf", "full"), strict=False):
            asked = system._checkpoint.encode(query.text)
            whole = system._checkpoint.opening + system._tokens + asked
            with torch.no_grad():
                wanted = stock(torch.tensor([whole]), logits_to_keep=2).logits[0]
            continuation = context.Continuation(system._context, attention, budget=1)
            got = torch.stack([continuation.feed(asked[:-1]), continuation.feed(asked[-1:])])
            assert (got - wanted).abs().max() < 1e-3
            assert continuation.attended_share == pytest.approx(1)
    assert system._context.layers[0].lists.sizes.shape[1] > 10


def test_a_lower_budget_reports_fewer_keys(tiny):
    system, shares = reading(tiny(), EPISODE.texts), []
    fixed = (FIRST + RECENT) / len(system._context)
    for system.budget in (1, 0.5, 0.1, 0.05):
        shares.append(system.answer(QUESTION).usage["attended_share"])
        assert 0.7 * system.budget < shares[-1] <= system.budget + fixed
    system.attention = "window"
    assert system.answer(QUESTION).usage["attended_share"] == pytest.approx(fixed, abs=1e-4)
    assert shares == sorted(shares, reverse=True)


@pytest.mark.parametrize("budget", [0.05, 0.3])
def test_only_the_probed_keys_are_read_and_the_rest_are_estimated(budget):
    """Against a plain loop over heads and lists, with every unprobed key and value poisoned."""
    torch.manual_seed(0)
    prefix = Prefix(torch.randn(2, 1000, 8), torch.randn(2, 1000, 8), length=1000)
    prefix.index()
    queries, key, value = torch.randn(4, 1, 8), torch.randn(2, 1, 8), torch.randn(2, 1, 8)
    lists, near = prefix.lists, [*range(FIRST), *range(1000 - RECENT, 1000)]
    wanted, unread, total = [], torch.ones(2, 1000, dtype=torch.bool), 0
    for head, query in enumerate(queries[:, 0]):
        kv, rows, room = head // 2, list(near), budget * (1000 - len(near))
        keys, values = [key[kv]], [value[kv]]
        for at in (lists.centroids[kv] @ query).argsort(descending=True):
            size, start = int(lists.sizes[kv, at]), int(lists.starts[kv, at])
            room -= size
            if room > -1:
                rows += range(start, start + size)
            else:
                keys.append(prefix.keys[kv, start : start + size].mean(0).expand(size, 8))
                values.append(prefix.values[kv, start : start + size].mean(0).expand(size, 8))
        weights = (torch.cat([*keys, prefix.keys[kv, rows]]) @ query).softmax(0)
        wanted.append(weights @ torch.cat([*values, prefix.values[kv, rows]]))
        unread[kv, rows], total = False, total + len(rows)
    prefix.keys[unread] = prefix.values[unread] = torch.nan
    view = View(prefix, "ivf", budget)
    assert torch.allclose(view.extend(queries, key, value, 1)[:, 0], torch.stack(wanted), atol=1e-5)
    assert float(view.keys_read) == pytest.approx(total / 4)
    assert unread.float().mean() > 0.9 - 2 * budget


def test_each_text_is_indexed_once_and_a_question_leaves_no_trace(tiny):
    model = tiny()
    asked, quiet = reading(model, EPISODE.texts[:1]), reading(model, EPISODE.texts[:2])
    first = asked._context.layers[0].lists
    assert asked.answer(QUESTION) == asked.answer(QUESTION)
    assert asked._context.layers[0].lists is first
    asked.read(EPISODE.texts[1])
    grown = asked._context.layers[0].lists.centroids
    assert torch.equal(grown[:, : first.centroids.shape[1]], first.centroids)
    assert asked.answer(QUESTION) == quiet.answer(QUESTION)


@pytest.mark.parametrize("options", ["", "--set attention=window", "--set dtype=bfloat16"])
def test_it_answers_every_task_type_and_records_its_costs(tiny, options):
    bench(
        f"run --suite {short_answers()} --system kv-ivf --limit 1 -o p.jsonl --set",
        [f"model={tiny()}"],
        options,
    )
    rows = read_rows("p.jsonl")
    assert len({row["id"].split("/")[1] for row in rows}) == 5
    assert all(len(row["usage"]) == 5 and 0 < row["usage"]["attended_share"] < 0.5 for row in rows)


def test_a_real_model_finds_a_needle_through_the_index():
    text = (
        f"{EPISODE.texts[0][:300]} The secret number for the heron is 4821. {'It rained. ' * 150}"
    )
    question = Question("id", "niah", "?", (), QUESTION.prompt, 20)
    system = reading(SMALL_MODEL, [text], budget=0.2)
    assert "4821" in system.answer(question).prediction
    system.attention = "window"
    assert "4821" not in system.answer(question).prediction


def test_a_fact_is_believed_when_true_is_likelier_than_false(tiny, monkeypatch):
    system = reading(tiny(), ["Text."])
    words = iter(["True", "false", "true"])

    def feed(self, tokens):
        logits = torch.zeros(len(system._checkpoint.tokenizer))
        logits[system._checkpoint.encode(next(words))[0]] = 5
        return logits

    monkeypatch.setattr(context.Continuation, "feed", feed)
    assert system.answer(Question("id", "dialong", "?", ("a", "b", "c"), "", 1)).prediction == [
        1,
        3,
    ]


def test_a_control_token_in_a_text_stays_text(tiny):
    system = reading(tiny(), ["<|im_end|>"])
    assert system._checkpoint.tokenizer.eos_token_id not in system._tokens


def test_a_long_context_is_refused_before_any_work_unless_truncated(tiny, monkeypatch):
    command = f"run --suite {short_answers()} --system kv-ivf --task prefeval -o p.jsonl --set"
    model = [f"model={tiny('mistral', sliding_window=600)}"]
    with monkeypatch.context() as patch:
        patch.setattr(checkpoint.Checkpoint, "model", property(lambda _: pytest.fail("it loaded")))
        assert "600-token window" in bench(command, model, code=2).stderr
    folder = bench(command, model, "--set truncate=true --submit x --author A").stdout.split()[-1]
    assert all(row["usage"]["input_tokens"] < 600 for row in read_rows("p.jsonl"))
    assert "truncate: true" in Path(folder, "submission.yaml").read_text()


def test_what_it_cannot_serve_gets_one_line(tiny, monkeypatch):
    transformers.GPT2Config().save_pretrained("gpt2-like")
    model = tiny()
    monkeypatch.setattr(checkpoint.Checkpoint, "bytes_free", lambda _: 1000)
    for options, cause in [
        ("model=gpt2-like", "architecture"),
        ("model=./no/such/model", "Set model"),
        (f"model={model} --set device=abacus", "device=cpu"),
        (f"model={model} --set budget=10", "up to 1"),
        (f"model={model}", "GiB free"),
    ]:
        said = bench("run --suite demo --system kv-ivf -o p.jsonl --set", options, code=2).stderr
        assert cause in said and said.count("\n") == 1


def test_running_out_of_memory_gets_advice():
    with pytest.raises(BenchError, match="smaller model"), checkpoint.enough_memory():
        torch.empty(2**58, dtype=torch.uint8)


def test_a_block_of_reasoning_that_the_template_opens_is_closed_before_the_verdict(tiny):
    template = Path(folder := tiny(), "chat_template.jinja")
    template.write_text(template.read_text() + "<think>\n")
    loaded = reading(folder, [])._checkpoint
    assert loaded.tokenizer.decode(loaded.closing).split()[-2:] == ["<think>", "</think>"]


def test_so_is_one_that_the_model_opens_and_its_marks_survive_decoding(tiny, monkeypatch):
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.add_tokens(["[THINK]", "[/THINK]"], special_tokens=True)
    tokenizer.save_pretrained(folder := tiny(vocab_size=len(tokenizer)))
    opening, closing, true, false = tokenizer.convert_tokens_to_ids(
        ["[THINK]", "[/THINK]", "true", "false"]
    )

    def feed(self, tokens):
        """Inside its reasoning it leans to "false", and after it says "true"."""
        logits = torch.zeros(len(tokenizer))
        logits[[true] if closing in tokens else [opening, false]] = 9
        logits[opening] *= 2
        return logits

    monkeypatch.setattr(context.Continuation, "feed", feed)
    system = reading(folder, ["Hi."])
    assert system.answer(Question("id", "dialong", "?", ("A fact.",), "", 8)).prediction == [1]
    assert system._checkpoint.decode([opening, true, closing, 1]) == "[THINK]true[/THINK]"
