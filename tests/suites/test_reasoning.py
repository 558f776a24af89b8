import pytest

from longturn.core.reasoning import BLOCKS
from longturn.runner import without_reasoning
from support import own_suite, scored, sequence_row, write_rows

CHANNEL = "<|channel|>analysis<|message|>{}<|end|><|start|>assistant<|channel|>final<|message|>{}"
STYLES = [
    "<think>{}</think>{}",
    "{}\n</think>\n{}",
    "<think>a</think>\n<think>{}</think>\n\n{}",
    "<think>{}</think><answer>{}</answer>",
    "[THINK]{}[/THINK]{}",
    "{}[/THINK]{}",
    "<seed:think>{}</seed:think>{}",
    "◁think▷{}◁/think▷{}",
    "<|START_THINKING|>{}<|END_THINKING|><|START_RESPONSE|>{}<|END_RESPONSE|>",
    "<|channel>thought\n{}<channel|>{}",
    CHANNEL,
    CHANNEL + "<|return|>",
    "analysis{}assistantfinal{}",
    "Here is my thought process: {} Here is my response: {}",
]


def recalls(*rows):
    suite = own_suite([sequence_row(answers=["482913"])] * len(rows))
    path = write_rows({"id": f"mine/t/{n}/0", **row} for n, row in enumerate(rows))
    return scored(path, "--suite", suite)["entries"][0]["tasks"]["t"]["metrics"]["recall"]["value"]


@pytest.mark.parametrize("style", STYLES)
def test_only_what_follows_the_reasoning_is_the_answer(style):
    assert without_reasoning(style.format("Maybe 482913? No.", "111111")) == "111111"


@pytest.mark.parametrize("style", [style for style in STYLES if not style.startswith("{}")])
def test_unfinished_reasoning_is_no_answer(style):
    assert without_reasoning(style.partition("{}")[0] + "Maybe 482913").strip() == ""


@pytest.mark.parametrize(("opening", "closing"), BLOCKS.items())
def test_either_mark_of_any_block_is_seen_alone(opening, closing):
    assert without_reasoning(f"Maybe 482913?{closing}111111") == "111111"
    assert without_reasoning(f"{opening}Maybe 482913?") == ""


@pytest.mark.parametrize("reply", ["  analysis of variance", "I think so.", "<answer>1</answer> "])
def test_a_reply_without_reasoning_stays_as_it_is(reply):
    assert without_reasoning(reply) == reply


def test_reasoning_is_not_scored_and_a_long_one_hides_no_answer():
    assert recalls({"prediction": "Maybe 482913? No.\n</think>\n111111"}) == 0
    assert recalls({"prediction": "Hmm. " * 500 + "</think>\n482913"}) == 100


def test_a_cut_reply_is_all_reasoning_where_the_others_begin_in_theirs():
    cut = {"prediction": "Maybe 482913, or", "note": "cut"}
    assert recalls(cut, {"prediction": "No.</think>111111"}) == 0
    assert recalls(cut, {"prediction": "111111"}) == 50
