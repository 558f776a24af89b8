"""Ways to answer the errands suites without knowing which value belongs to which place."""

import re
from itertools import product

from errands_solver import DATE, FARE, PHONE, PLACE
from longturn.recipes.errands.dialogues import DATE_WORDS

PATTERNS = {"phone": PHONE, "money": FARE, "date": DATE}
PICKS = {
    "all": lambda values: values,
    "the first": lambda values: values[:1],
    "the middle one": lambda values: values[len(values) // 2 :][:1],
    "the last": lambda values: values[-1:],
    "the last three": lambda values: values[-3:],
}
SCOPES = {
    "any session": lambda kind, text: True,
    "sessions with that kind of place": lambda kind, text: kind in text,
    "sessions with one such place": lambda kind, text: (
        [place.split()[-1] for place in set(PLACE.findall(text))] == [kind]
    ),
    "sessions with that kind of place and no dates": lambda kind, text: (
        kind in text and not DATE_WORDS.search(text.partition("\n")[2])
    ),
}
TRICKS = list(product(PICKS, SCOPES))


def candidates(texts, question, scope):
    kind = PLACE.search(question.text)[0].split()[-1]
    pattern, is_in_scope = PATTERNS[question.value_kind], SCOPES[scope]
    # A cab ride names no place, so every ride is in scope.
    texts = [text for text in texts if pattern is FARE or is_in_scope(kind, text)]
    return list(dict.fromkeys(re.findall(pattern, "\n".join(texts))))


def answers_of_each_trick(episodes):
    """For each trick, a dict of its answers by question id."""
    answers = {trick: {} for trick in TRICKS}
    for episode in episodes:
        texts = episode.texts
        for question, scope in product(episode.questions, SCOPES):
            values = candidates(texts, question, scope)
            for pick, choose in PICKS.items():
                answers[pick, scope][question.id] = "; ".join(choose(values))
    return answers
