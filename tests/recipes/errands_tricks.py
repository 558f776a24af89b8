"""Ways to answer the errands suites without knowing which value belongs to which place."""

from collections import Counter
from itertools import product
from typing import NamedTuple

from errands_solver import DATE, FARE, PHONE, PLACE
from longturn.core.prediction import Prediction
from longturn.recipes.errands.dialogues import DATE_WORDS
from longturn.suites.cache import answer_key, read_episodes
from longturn.suites.task import AnsweredTask

PATTERNS = {"phone": PHONE, "money": FARE, "date": DATE}
PICKS = {
    "all": lambda values: values,
    "the first": lambda values: values[:1],
    "the middle one": lambda values: values[len(values) // 2 :][:1],
    "the last": lambda values: values[-1:],
    "the last three": lambda values: values[-3:],
}
SCOPES = {
    "any session": lambda kind, note: True,
    "that kind of place": lambda kind, note: kind in note.kinds,
    "one such place alone": lambda kind, note: note.kinds == [kind],
    "one such place and no dates": lambda kind, note: note.kinds == [kind] and not note.has_dates,
}


class Note(NamedTuple):
    """What a trick may know of a session. It has no names and no addresses."""

    kinds: list[str]
    has_dates: bool
    values: dict[str, list[str]]


def note_on(text):
    return Note(
        [place.split()[-1] for place in set(PLACE.findall(text))],
        bool(DATE_WORDS.search(text.partition("\n")[2])),
        {kind: pattern.findall(text) for kind, pattern in PATTERNS.items()},
    )


def candidates(notes, question, is_in_scope):
    kind = PLACE.search(question.text)[0].split()[-1]
    if question.value_kind == "money":
        notes = [note for note in notes if not note.kinds]  # A cab ride names no place.
    else:
        notes = [note for note in notes if is_in_scope(kind, note)]
    return list(dict.fromkeys(v for note in notes for v in note.values[question.value_kind]))


def points_by_category(task, answers):
    """What each category adds to the score. `unknown` counts with `lookup`, which it looks like."""
    key = answer_key(task)
    predictions = {id: Prediction(id, 0, answer) for id, answer in answers.items()}
    earned, possible = task.kind.measure(AnsweredTask.of(task, key, predictions))["correct"]
    points = Counter()
    for question, each in zip(key.questions, earned, strict=True):
        points[question.category.replace("unknown", "lookup")] += 100 * each / sum(possible)
    return points


def best_mix_of_tricks(task):
    """The score of playing, in each category, the trick that turns out best there, or none."""
    answers = {trick: {} for trick in product(PICKS, SCOPES)}
    for episode in read_episodes(task):
        notes = [note_on(text) for text in episode.texts]
        for question, scope in product(episode.questions, SCOPES):
            values = candidates(notes, question, SCOPES[scope])
            for pick, choose in PICKS.items():
                answers[pick, scope][question.id] = "; ".join(choose(values))
    distinct = {tuple(each.items()) for each in answers.values()}
    best = Counter()
    for each in distinct:
        best |= points_by_category(task, dict(each))
    return best.total()
