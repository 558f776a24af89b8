"""The `rebuilt` suite: the official recipes on the upstream data.

In a group of three, the last two questions of each text but the final one move to after the next
text. 23 of the Qasper questions rest only on a table or a figure, which the context lacks.
"""

from __future__ import annotations

import json
import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate

import msgspec

from ..core.conversations import SESSIONS, Conversation, Fact, swap_words
from ..core.episodes import CHARACTERS_PER_TOKEN, Text, Turn
from ..core.options import Count
from ..core.seeded import Seeded
from ..core.tables import Row
from .locomo import Observation, samples
from .multi_turn import GROUP_SIZE, KINDS, NOUNS, Document, grouped_rows, haystack, history_row
from .sources import CHECKSUMS, Sources

QUESTIONS = (*KINDS, "single", "look-alike")


PER_TOPIC = 10
TURNS = 300
PREFERENCE_TURN = 271
REPLIES = ("Thank you for telling me.", "Understood.", "I will keep that in mind.")
TOPICS = sorted(name for name in CHECKSUMS if "/explicit_preference/" in name)
Chat = list[tuple[str, str]]
MASCULINE = r"\b(?:he|him|his|himself)\b"
FEMININE = r"\b(?:she|her|hers|herself)\b"
PRONOUNS = {"he": "she", "him": "her", "his": "her", "himself": "herself"}
HER_AS_OBJECT = re.compile(
    r"(?![ '\w])| (?:a|an|the|to|of|in|on|at|for|with|by|from|and|as|about|that|through|during|up"
    r"|out|so|when|feel|stay|relax|get|keep|going|happy|joy|motivated)\b"
)
MUTUAL = re.compile(
    r"\b(?:both|together|each other|agree[sd]?|shares? an?|meet|met|plan(?:s|ned)? with)\b"
)


def niah_rows(sources: Sources, *, episodes: Count = 30) -> Iterator[Row]:
    """Needles in haystacks of 2k to 16k tokens, cut from Moby-Dick."""
    book = sentences(sources)
    ends = list(accumulate(len(sentence) + 1 for sentence in book))
    documents: list[Document] = []
    for episode in range(episodes):
        random = Seeded(f"niah/{episode}")
        nouns = iter(random.shuffled(NOUNS))
        for part in range(GROUP_SIZE):
            length = random.between(2200, 15_800) * CHARACTERS_PER_TOKEN
            start = random.between(0, max(0, ends[-1] - length))
            hay = book[bisect(ends, start) : bisect(ends, start + length)]
            documents.append(haystack(f"{episode}-{part}", hay, QUESTIONS, nouns, random))
    return grouped_rows(documents, "niah")


def sentences(sources: Sources) -> list[str]:
    """The novel, without its front matter and its licence."""
    text = sources.text("haystack/2701-0.txt")
    novel = text.rpartition("CHAPTER 1. Loomings.")[2].partition("End of Project Gutenberg")[0]
    return re.split(r"(?<=[.!?]) ", " ".join(novel.partition("*** END OF")[0].split()))


def qasper_rows(sources: Sources) -> Iterator[Row]:
    """Questions on research papers: Qasper's development set (Dasigi et al. 2021)."""
    papers = sources.json("qasper/qasper-dev-v0.3.json")
    documents = [
        Document(name, _text(paper), [_question(entry) for entry in paper["qas"]])
        for name, paper in sorted(papers.items())
    ]
    return grouped_rows(documents, "qasper")


def _text(paper: Row) -> str:
    parts = [f"Title: {paper['title']}", f"Abstract: {paper['abstract']}"]
    for section in paper["full_text"]:
        parts += [section["section_name"], *section["paragraphs"]]
    return "\n".join(filter(None, parts))


def _question(entry: Row) -> Row:
    answers = [annotation["answer"] for annotation in entry["answers"]]
    return {
        "question": entry["question"],
        "answers": [_reference(answer) for answer in answers],
        "evidence": [quote for answer in answers for quote in answer["evidence"]],
    }


def _reference(answer: Row) -> str:
    """One annotator's answer, as the official evaluator writes it."""
    if answer["unanswerable"]:
        return "Unanswerable"
    if answer["extractive_spans"]:
        return ", ".join(answer["extractive_spans"])
    return answer["free_form_answer"] or ("Yes" if answer["yes_no"] else "No")


def qmsum_rows(sources: Sources) -> Iterator[Row]:
    """Query-based summaries of meetings: QMSum's test set (Zhong et al. 2021)."""
    lines = filter(str.strip, sources.text("qmsum/test.jsonl").split("\n"))
    meetings = [_meeting(number, json.loads(line)) for number, line in enumerate(lines)]
    return grouped_rows(meetings, "qmsum")


def _meeting(number: int, meeting: Row) -> Document:
    turns = [Turn(turn["speaker"], turn["content"]) for turn in meeting["meeting_transcripts"]]
    questions = [
        {
            "question": entry["query"],
            "answers": [entry["answer"]],
            "evidence": [
                Text.spoken(turns[int(first) : int(last) + 1])
                for first, last in entry.get("relevant_text_span", [])
            ],
        }
        for entry in meeting["general_query_list"] + meeting["specific_query_list"]
    ]
    return Document(f"meeting-{number}", Text.spoken(turns), questions)


def filler_chats(sources: Sources) -> list[Chat]:
    """Read the filler chats. Each is a list of a user's turns, paired with the replies."""
    chats = [
        [message["content"] for message in chat["conversation"]]
        for chat in sources.json("prefeval/filtered_inter_turns.json")
    ]
    return [list(zip(chat[::2], chat[1::2], strict=False)) for chat in chats]


def prefeval_rows(sources: Sources) -> Iterator[Row]:
    """A preference stated at turn 271 of 300: PrefEval's explicit preferences (Zhao et al.
    2025)."""
    chats = filler_chats(sources)
    for topic in TOPICS:
        random = Seeded(topic)
        for entry in random.sample(sources.json(topic), PER_TOPIC):
            filler = [pair for chat in random.shuffled(chats) for pair in chat]
            yield history_row(
                filler[: TURNS - 1],
                PREFERENCE_TURN,
                preference=entry["preference"],
                reply=random.choice(REPLIES),
                question=entry["question"],
            )


PRONOUNS |= {"she": "he", "hers": "his", "herself": "himself"}
# Before these words, or at the end of a clause, "her" is an object; elsewhere it is a possessive.


def locomo_rows(sources: Sources) -> Iterator[Row]:
    """DiaLong's memory task on LoCoMo's conversations (Maharana et al. 2024).

    The labels are derived by rule. Half of a session's observations stay true; the rest are made
    false by giving them to the other speaker.
    """
    for sample in samples(sources):
        pair = _Pair.of(*sample.speakers, [each for seen in sample.observations for each in seen])
        sessions = [
            replace(session, facts=_facts(seen, pair, Seeded(f"{sample.id}/{number}")))
            for number, (session, seen) in enumerate(
                zip(sample.sessions, sample.observations, strict=True), 1
            )
        ]
        for first in range(0, len(sessions) - SESSIONS + 1, SESSIONS):
            run = Conversation(tuple(sessions[first : first + SESSIONS]))
            yield msgspec.to_builtins(run)


@dataclass(frozen=True)
class _Pair:
    """Two speakers, with all that is observed of each."""

    other: dict[str, str]
    known: dict[str, list[set[str]]]
    pronouns_differ: bool

    @classmethod
    def of(cls, first: str, second: str, observations: list[Observation]) -> _Pair:
        about = {
            name: [each.text for each in observations if each.speaker == name]
            for name in (first, second)
        }
        feminine = {
            len(re.findall(FEMININE, text)) > len(re.findall(MASCULINE, text))
            for text in map(" ".join, about.values())
        }
        known = {name: [_words(text) for text in texts] for name, texts in about.items()}
        return cls({first: second, second: first}, known, len(feminine) == 2)

    def falsified(self, observation: Observation) -> str | None:
        """Rewrite an observation to be about the other speaker. Return None if it may be true."""
        text, other = observation.text, self.other[observation.speaker]
        if observation.speaker not in text or MUTUAL.search(text):
            return None
        if re.search(rf"\b(?:and|with) {other}\b|\b{other} and\b", text):
            return None
        swapped = swap_words(text, self.other)
        claim = _words(text) - {name.lower() for name in self.other}
        if any(2 * len(claim & known) >= len(claim) for known in self.known[other]):
            return None
        if not self.pronouns_differ:
            return swapped
        return re.sub(f"{MASCULINE}|{FEMININE}", _other_pronoun, swapped, flags=re.IGNORECASE)


def _other_pronoun(match: re.Match[str]) -> str:
    her = "him" if HER_AS_OBJECT.match(match.string, match.end()) else "his"
    pronoun = PRONOUNS.get(match[0].lower(), her)
    return pronoun.capitalize() if match[0].istitle() else pronoun


def _words(text: str) -> set[str]:
    return set(re.findall(r"[a-z]{4,}", text.lower()))


def _facts(observations: list[Observation], pair: _Pair, random: Seeded) -> tuple[Fact, ...]:
    facts: list[Fact] = []
    to_falsify = len(observations) // 2
    for observation in random.shuffled(observations):
        false = pair.falsified(observation) if to_falsify else None
        to_falsify -= false is not None
        facts.append(Fact(false or observation.text, false is None, observation.line))
    return tuple(facts)
