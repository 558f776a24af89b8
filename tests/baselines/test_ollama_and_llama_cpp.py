import pytest

import servers
from support import bench, own_suite, read_rows, sequence_row

NEEDLE, HAY = "The secret code of the garden gate is 4821. ", "The ferry left the harbour at noon. "
SETTINGS = {"ollama": "OLLAMA_CONTEXT_LENGTH", "llama-server": "--ctx-size"}


@pytest.fixture(scope="module")
def flags(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servers")
    with servers.ollama(folder) as ollama, servers.llama_server(folder) as llama:
        yield {"ollama": ollama, "llama-server": llama}


def chat(text, *more, code=0):
    row = sequence_row(text, question="What is the secret code of the garden gate?", answer="4821")
    suite = own_suite([row], extra="max_new_tokens = 20")
    return bench("run --system chat -o p.jsonl --suite", suite, *more, code=code)


@pytest.mark.parametrize("server", SETTINGS)
def test_a_prompt_that_fits_is_answered(flags, server):
    chat(NEEDLE + HAY * 12, flags[server], "--set request.seed=1")
    [row] = read_rows("p.jsonl")
    assert "4821" in row["prediction"] and row["usage"]["input_tokens"] > 100


@pytest.mark.parametrize("sentences", [70, 700], ids=["a-little", "tenfold"])
@pytest.mark.parametrize(("server", "code"), [("ollama", 2), ("llama-server", 1)])
def test_a_prompt_that_does_not_fit_gets_no_stored_answer_and_the_setting_is_named(
    flags, server, code, sentences
):
    assert SETTINGS[server] in chat(NEEDLE + HAY * sentences, flags[server], code=code).stderr
    assert read_rows("p.jsonl") == []


@pytest.mark.parametrize("server", SETTINGS)
def test_a_streamed_reply_is_the_plain_one(flags, server):
    rows = []
    for stream in ("false", "true"):
        chat(NEEDLE, flags[server], f"--set stream={stream} --restart")
        [row] = read_rows("p.jsonl")
        rows.append([row["prediction"], *map(row["usage"].get, ("input_tokens", "output_tokens"))])
    assert rows[0] == rows[1] and all(rows[0])


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_readers_call_of_search_goes_round_a_real_server(flags, stream):
    row = sequence_row(NEEDLE, question="What of the gate?", answer="4821")
    suite = own_suite([row], "qa", extra="max_new_tokens = 40")
    options = f"{flags['llama-server']} --set searches=1 --set stream={stream}"
    bench("run --system bm25 -o p.jsonl --suite", suite, options)
    [row] = read_rows("p.jsonl")
    assert row["usage"]["searches"] == 1 and row["prediction"]
