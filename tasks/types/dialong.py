"""Which statements about a session are true (DiaLong), scored by counts pooled over facts."""

from __future__ import annotations

from ..fair_play import one_answer
from ..forms.facts import FACTS
from ..metrics import Parts
from ..needs import never_holds
from ..sheet import AnswerSheet
from ..task_type import Curve, TaskType


def measure(sheet: AnswerSheet) -> dict[str, Parts]:
    ratios = [
        _ratios(
            hits=len(prediction.claimed.intersection(question.answers)),
            claimed=len(prediction.claimed),
            true=len(question.answers),
            unsure=len(prediction.unsure),
            facts=len(question.facts),
        )
        for question, prediction in sheet.pairs
    ]
    return {
        name: ([r[name][0] for r in ratios], [r[name][1] for r in ratios]) for name in ratios[0]
    }


def _ratios(
    hits: int, claimed: int, true: int, unsure: int, facts: int
) -> dict[str, tuple[float, float]]:
    false = facts - true
    # Informedness is the share of the true facts that are claimed, minus the share of the false
    # ones. It is undefined for a question whose facts are all true or all false.
    informed = (
        (facts * (hits / true - (claimed - hits) / false), facts) if true and false else (0, 0)
    )
    return {
        "accuracy": (facts - (claimed - hits) - (true - hits), facts),
        "precision": (hits, claimed),
        "recall": (hits, true),
        "f1": (2 * hits, claimed + true),
        "unsure": (unsure, facts),
        "informedness": informed,
    }


DIALONG = TaskType(
    about="Say which statements about an earlier session of a conversation are true.",
    instruction="Judge the statements below by the conversation above.",
    max_new_tokens=256,
    form=FACTS,
    shapes=("dialogue",),
    measure=measure,
    headlines=("accuracy", "informedness", "precision", "recall", "f1"),
    version=1,
    fair_play=(one_answer,),
    holds=never_holds,
    outcomes=None,
    curves=(
        Curve("sessions", "accuracy", with_human=True),
        Curve(
            "sessions",
            "precision",
            about="Precision tells forgetting from guessing. A system that forgets, and knows "
            "it, claims fewer facts, so its recall falls while its precision holds. One that "
            "guesses sees its precision fall toward 50.",
        ),
        Curve("sessions", "recall"),
        Curve("distance"),
        Curve("delay"),
    ),
    asks_again=True,
    meanings={
        "accuracy": "The share of the statements judged rightly. Guessing gives about 50.",
        "precision": "Of the statements called true, the share that are.",
        "recall": "Of the true statements, the share that were called true.",
        "f1": "The harmonic mean of precision and recall.",
        "unsure": "The share of the statements that the system could not judge.",
        "informedness": "The share of the true statements that were called true, minus the share "
        "of the false ones. Guessing gives 0.",
    },
)
