"""No secret reaches a submission, a run's or a rerun's record, a log or the site."""

import json
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from longturn.core.secrets import fields_without_secrets
from support import CHECKOUT, bench, commit, edit_metadata, git, right_rows, scored, submitted

SECRET = "Xq7swordfish"
MEMORY = """
from longturn.runner import BenchError
class Store:
    def __init__(self, fail="", **options):
        self.fail, self.options = fail, options
        if fail == 1: raise ValueError(f"cannot use {options}")
    def reset(self):
        if self.fail == 2: raise OSError(f"cannot use {self.options}")
        if self.fail == 3: raise BenchError(f"cannot use {self.options}")
    def add(self, text): pass
    def search(self, query, limit): return ["Something."]
"""
RUN = "run --suite demo --task prefeval --system memory --set memory=store:Store"
RECOGNISABLE = [
    f"options.dsn=postgresql://app:{SECRET}@db/mem",
    f"options.dsn=redis://:a/b#{SECRET}@db",
    f"options.dsn=app:{SECRET}@tcp(db)/mem",
    f"options.dsn=host=db user=app password={SECRET}",
    f"options.dsn=Server=db;Pwd={SECRET};",
    f"options.url=https://db.test/mcp?api_key={SECRET}",
    f"options.headers.Authorization=Bearer {SECRET}",
    f"options.headers.X-Api-Key={SECRET}",
    f'options.config={{"db": {{"password": "a {SECRET}"}}}}',
    f"options.config.graph.auth=neo4j/{SECRET}",
    f'options.config.graph.auth=["neo4j", "{SECRET}"]',
    f"options.clientSecret={SECRET}",
    f"options.x=sk-proj-{SECRET}{SECRET}",
]
DISGUISED = [f"options.conn={SECRET}", f"options.hook=https://db.test/{SECRET}/mcp"]
ALL_AT_ONCE = [
    word
    for n, pair in enumerate(RECOGNISABLE + DISGUISED)
    for word in ("--set", pair.replace("options.", f"options.o{n}."))
]


@pytest.fixture(autouse=True)
def _memory(monkeypatch):
    Path("store.py").write_text(MEMORY)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.delitem(sys.modules, "store", raising=False)


def holding(secret, folder="."):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return [str(f) for f in files if secret in str(f) or secret.encode() in f.read_bytes()]


def metadata_of(name):
    return yaml.safe_load(Path("submissions/demo", name, "submission.yaml").read_text())


def test_no_file_and_no_output_of_a_run_its_rerun_or_its_site_holds_a_secret():
    pin = "--set options.pin=48214821"
    said = bench(RUN, ALL_AT_ONCE, pin, "-o p.jsonl --submit mine --author A").output
    said += bench("verify submissions/demo/mine").output
    bench(RUN, ALL_AT_ONCE, f"--set options.more={SECRET} -o again.jsonl")
    said += bench("verify submissions/demo/mine again.jsonl --record --by B").output
    said += bench("site build --suite demo").output
    assert "options.o0.dsn" in said and "IS NOT PUBLISHED" in said
    assert SECRET not in said and holding(SECRET) == holding("48214821") == []


@pytest.mark.parametrize(("fail", "code"), [(1, 2), (2, 1), (3, 2)])
def test_an_error_that_quotes_an_option_shows_its_name_instead(fail, code):
    flags = f"--limit 1 -o p.jsonl --set options.fail={fail} --set options.conn={SECRET}"
    assert "cannot use {'conn': '<options.conn>'}" in bench(RUN, flags, code=code).stderr


def test_an_error_does_not_quote_a_key_from_the_environment_or_a_stray_argument(monkeypatch):
    monkeypatch.setenv("VENDOR_API_KEY", SECRET)
    Path("store.py").write_text("import os\ndef Store(): int(os.environ['VENDOR_API_KEY'])")
    assert "<VENDOR_API_KEY>" in bench(RUN, "-o p.jsonl", code=2).stderr
    assert SECRET not in bench(RUN, "-o p.jsonl", RECOGNISABLE[0], code=2).stderr


def test_a_changed_secret_is_noticed_and_is_not_quoted():
    bench(RUN, f"--limit 1 -o p.jsonl --set options.conn={SECRET}")
    changed = f"-o p.jsonl --set options.conn={SECRET}2"
    assert "option options.conn has changed" in bench(RUN, changed, code=2).stderr
    bench(RUN, changed, "--allow-changes --submit mine --author A")
    assert holding(SECRET) == []


def test_numbers_are_published_and_text_only_where_it_is_known_or_stated():
    bench(RUN, "-o p.jsonl --set options.turns=30 --set options.mode=fast --set options.kind=a")
    said = bench("submit p.jsonl --name mine --author A --set options.mode=fast").stderr
    options = {"turns": 30, "mode": "fast", "kind": "WITHHELD"}
    assert metadata_of("mine")["settings"] == {"memory": "store:Store", "options": options}
    assert metadata_of("mine")["command"].endswith("mode=fast --set options.kind=WITHHELD")
    assert "withheld: options.kind." in said


def test_a_request_publishes_the_fields_that_shape_its_answers(server):
    flags = f"--set request.reasoning_effort=low --set request.user={SECRET} --submit m --author A"
    bench("run --suite demo --task prefeval --system chat -o p.jsonl", flags, server.flags)
    assert metadata_of("m")["settings"]["request"] == {
        "reasoning_effort": "low",
        "user": "WITHHELD",
    }


def test_a_swept_word_names_its_row_and_a_swept_address_does_not():
    addresses = f"options.db=db://{SECRET}/a,db://{SECRET}/b"
    bench(RUN, "-o p.jsonl --submit s --author A --sweep options.mode=fast --sweep", addresses)
    options = metadata_of("s-options.mode-fast-options.db-2")["settings"]["options"]
    assert (options, holding(SECRET)) == ({"mode": "fast", "db": "WITHHELD"}, [])


@pytest.mark.parametrize("pair", RECOGNISABLE)
def test_a_secret_that_is_given_to_submit_is_withheld(pair):
    bench("run --suite demo --task prefeval --system floor -o p.jsonl")
    command = ["--command", f"python run.py --set '{pair}' --password {SECRET}"]
    bench("submit p.jsonl --name mine --author A", ["--set", pair, "--description", pair], command)
    assert holding(SECRET) == []


@pytest.mark.parametrize(
    "text",
    [
        "The secret of the method: keys and values, with key_bits=4 and a token budget of 2048.",
        "bench run --set max_tokens=16000 --set api_key_env=MY_KEY --set memory=mine:Class",
        "python run.py --api-key $OPENAI_API_KEY --eos-token '<|im_end|>' --sort-key time",
        "See https://example.org:8080/@ann?tab=1, git@example.org:a/b, or mailto:ann@example.org.",
        "Qwen/Qwen3-4B@a10cc1512eabd3dde888204e902eca88bddb4951, first_pass=bm25, auth=none",
        "A bearer token is sent to image:1.2@sha256:0123abcd by --system sk-learn:Model",
    ],
)
def test_ordinary_text_is_left_as_it_is(text):
    fields = {"description": text, "command": text, "settings": {"note": text, "max_tokens": 9}}
    assert fields_without_secrets(fields) == fields


def test_a_pull_request_with_a_secret_is_refused_without_quoting_it():
    git("init -b main")
    commit()
    git("switch -c mine")
    edit_metadata(submitted(right_rows("prefeval")), settings={"graph": {"auth": SECRET}})
    commit()
    said = bench("check-pr --base main", code=1).output
    assert "error [secret]" in said and SECRET not in said


def test_a_stored_secret_is_withheld_and_all_else_opens():
    shutil.copytree(CHECKOUT / "tests/released/8fa0329", ".", dirs_exist_ok=True)
    secret, folder = "not-a-real-password", "submissions/meadow/leaked"
    [entry] = scored(folder)["entries"]
    assert entry["metadata"]["settings"]["options"] == {"mode": "plain", "dsn": "WITHHELD"}
    said = bench("validate", folder).output
    assert "warning [secret]" in said
    said += bench("verify", folder).output + bench("site build --suite meadow").output
    assert secret not in said + json.dumps(entry) and holding(secret, "_site") == []

    options = f"--set options.mode=plain --set options.dsn=postgresql://app:{secret}@db/one"
    run = "run --suite meadow --system memory --set memory=store:Store -o stored.jsonl"
    assert "(3 from before)" in bench(run, options, "--submit again --author A").stdout
    assert set(holding(secret)) == {f"{folder}/submission.yaml", f"{folder}/rerun.json"}
