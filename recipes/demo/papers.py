"""Demo qasper: short papers on made-up systems, which differ only in their details."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ...core.options import Count
from ...core.seeded import Seeded
from ...core.tables import Row
from ..multi_turn import GROUP_SIZE, Document, grouped_rows
from ..sources import Sources


@dataclass(frozen=True)
class Detail:
    values: tuple[str, ...]
    statements: tuple[str, ...]
    distractor: str
    questions: tuple[str, ...]


SYSTEMS = ("Alder", "Birch", "Cedar", "Hazel", "Juniper", "Larch", "Maple", "Spruce", "Willow")
PROBLEMS = ("sarcasm detection", "headline writing", "entity linking", "spelling correction")
DETAILS = (
    Detail(
        ("court rulings", "recipe blogs", "film subtitles", "patent filings", "weather reports"),
        ("{name} is trained on {value}.", "The training data of {name} consists of {value}."),
        "Earlier systems were trained on {value}.",
        ("What data is {name} trained on?", "Which corpus did {name} learn from?"),
    ),
    Detail(
        ("macro recall", "word error rate", "exact match", "mean reciprocal rank", "perplexity"),
        ("We evaluate {name} with {value}.", "The metric reported for {name} is {value}."),
        "We considered {value} as a metric, but dropped it.",
        ("Which metric is used to evaluate {name}?", "How is the quality of {name} measured?"),
    ),
    Detail(
        ("logistic regression", "random forests", "keyword matching", "nearest neighbours"),
        ("{name} is compared with {value}.", "The baseline for {name} is {value}."),
        "A comparison with {value} is left to future work.",
        ("What baseline is {name} compared with?", "Which method does {name} compete against?"),
    ),
    Detail(
        ("Finnish and Tamil", "Basque and Korean", "Welsh and Polish", "Swahili and Dutch"),
        ("{name} is tested in {value}.", "The languages covered by {name} are {value}."),
        "We could find no speakers of {value}.",
        ("In which languages is {name} tested?", "What languages does {name} cover?"),
    ),
    Detail(
        ("long compound words", "rare abbreviations", "nested quotations", "numeric dates"),
        ("{name} fails most often on {value}.", "Most errors of {name} come from {value}."),
        "To our surprise, {value} caused few errors.",
        ("What causes most errors of {name}?", "Where does {name} struggle?"),
    ),
)
UNANSWERABLE = ("Who funded the work on {name}?", "How much electricity does {name} use?")
OPENINGS = ("In a pilot study,", "As others have found,", "On closer reading,", "In every run,")
SUBJECTS = ("a wider encoder", "label smoothing", "a longer warm-up", "heavier dropout", "pruning")
EFFECTS = (
    "made training more stable",
    "helped on short inputs only",
    "changed the results very little",
    "slowed convergence",
    "widened the gap between seeds",
)


def rows(_: Sources, *, episodes: Count = 8) -> Iterator[Row]:
    documents = []
    for episode in range(episodes):
        random = Seeded(f"demo/qasper/{episode}")
        documents += [_paper(name, random) for name in random.sample(SYSTEMS, GROUP_SIZE)]
    return grouped_rows(documents, "demo/qasper")


def _paper(name: str, random: Seeded) -> Document:
    released = random.choice((True, False))
    code = f"The code of {name} is {'public' if released else 'not public'}."
    sentences = [code]
    questions: list[Row] = [
        _asked(f"Is the code of {name} public?", "Yes" if released else "No", code),
        _asked(random.choice(UNANSWERABLE).format(name=name), "Unanswerable", ""),
    ]
    for detail in DETAILS:
        value, other = random.sample(detail.values, 2)
        statement = random.choice(detail.statements).format(name=name, value=value)
        sentences += [statement, detail.distractor.format(value=other)]
        questions.append(
            _asked(random.choice(detail.questions).format(name=name), value, statement)
        )
    filler = [
        " ".join(random.choice(part) for part in (OPENINGS, SUBJECTS, EFFECTS)) + "."
        for _ in range(random.between(36, 50))
    ]
    body = " ".join(random.scatter(sentences, among=filler))
    text = f"Title: {name}, a system for {random.choice(PROBLEMS)}\n{body}"
    return Document(name, text, random.sample(questions, 3))


def _asked(question: str, answer: str, evidence: str) -> Row:
    return {"question": question, "answers": [answer], "evidence": [evidence]}
