"""Demo qmsum: design meetings in which a proposal is met with an objection and a decision."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.episodes import Text, Turn
from ...core.options import Count
from ...core.seeded import Seeded
from ...core.tables import Row
from ..multi_turn import GROUP_SIZE, Document, grouped_rows
from ..sources import Sources

PRODUCTS = ("kettle", "desk lamp", "bicycle bell", "radio", "toaster", "doorbell", "alarm clock")
PEOPLE = ("Amara", "Boris", "Chen", "Dalia", "Emeka", "Freya", "Goran", "Hana")
TOPICS = {
    "casing": ("brushed steel", "recycled plastic", "pressed bamboo", "matte ceramic"),
    "packaging": ("a cardboard sleeve", "a cloth bag", "a tin box", "moulded paper"),
    "launch": ("a spring trade fair", "an online preview", "a winter roadshow", "a shop event"),
    "warranty": ("one free repair", "three years of cover", "a swap scheme", "lifetime spares"),
    "manual": ("a folded poster", "a short video", "a picture booklet", "a printed card"),
}
OBJECTIONS = (
    "it would cost too much",
    "the supplier is unreliable",
    "customers disliked it last year",
    "it would delay the schedule",
    "the legal team has doubts",
)
PROPOSALS = ("For the {subject}, I suggest {idea}.", "On the {subject}, how about {idea}?")
DOUBTS = ("I am against that, because {objection}.", "My worry is that {objection}.")
DECISIONS = ("Then we settle on {choice} for the {subject}.", "Fine, {choice} it is.")
QUESTIONS = (
    "Summarise the discussion about the {subject}.",
    "What did the team decide about the {subject}, and why?",
)
ASIDES = (
    "Can everyone hear me at the back?",
    "Sorry, I lost my place in the notes for a moment.",
    "We should book a bigger room for the next discussion.",
    "I will send the slides round to the team afterwards.",
    "Is there any coffee left in the pot?",
    "Let us keep an eye on the time, we have a lot to decide.",
    "Hold on, the projector has gone dark again.",
    "I have to leave a little early to catch my train.",
    "Could somebody open a window, please?",
    "That reminds me, the travel forms are due on Friday.",
)


def rows(_: Sources, *, episodes: Count = 8) -> Iterator[Row]:
    documents = []
    for episode in range(episodes):
        random = Seeded(f"demo/qmsum/{episode}")
        documents += [_meeting(product, random) for product in random.sample(PRODUCTS, GROUP_SIZE)]
    return grouped_rows(documents, "demo/qmsum")


def _meeting(product: str, random: Seeded) -> Document:
    people = random.sample(PEOPLE, 4)
    turns: list[Turn] = []
    questions: list[Row] = []
    for topic in random.sample(TOPICS, 3):
        asides = random.sample(ASIDES * 2, random.between(12, 18))
        turns += [Turn(random.choice(people), aside) for aside in asides]
        speakers = random.sample(people, 3)
        idea, choice = random.sample(TOPICS[topic], 2)
        subject, objection = f"{product} {topic}", random.choice(OBJECTIONS)
        words = {"subject": subject, "idea": idea, "objection": objection, "choice": choice}
        exchange = [
            Turn(speaker, random.choice(wordings).format(**words))
            for speaker, wordings in zip(speakers, (PROPOSALS, DOUBTS, DECISIONS), strict=True)
        ]
        turns += exchange
        summary = (
            f"{speakers[0]} suggested {idea} for the {subject}, but {speakers[1]} said that "
            f"{objection}. The team settled on {choice}."
        )
        question = random.choice(QUESTIONS).format(subject=subject)
        evidence = list(map(str, exchange))
        questions.append({"question": question, "answers": [summary], "evidence": evidence})
    text = Text.spoken(turns, f"Design meeting on the {product}")
    return Document(product, text, random.shuffled(questions))
