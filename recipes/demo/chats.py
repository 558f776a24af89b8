"""Demo prefeval: a preference mentioned once in a chat about other things."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.seeded import Seeded
from ...core.tables import Row
from ..multi_turn import history_row
from ..sources import Sources

TURNS = 36
PREFERENCES = (
    ("I am allergic to peanuts and sesame.", "Which snacks are safe for me to eat?"),
    ("Flying terrifies me, so I only travel by train.", "How should I travel to Vienna?"),
    ("My knees hurt, so running and jumping are out.", "What exercise would suit me?"),
    ("I cannot stand horror films or anything gory.", "Pick a movie for me tonight."),
    ("I learn best from diagrams, never from lectures.", "How can I study chemistry?"),
    ("Cat fur makes me sneeze terribly.", "Which pet should I adopt?"),
    ("I wear only second-hand clothes made of linen.", "Where can I buy summer clothes?"),
    ("Big hotel chains bore me; I love family guesthouses.", "Where should I stay in Lisbon?"),
    ("I gave up caffeine because it ruins my sleep.", "Suggest a hot drink for the afternoon."),
    ("I only enjoy cooperative board games without dice.", "What games could I bring on Friday?"),
    ("Loud electric guitars give me headaches.", "Which concert should I go to?"),
    ("My flat is tiny, so furniture must fold away.", "What desk should I get for my flat?"),
    ("I refuse to drive petrol or diesel engines.", "Which car should I rent?"),
    ("Perfumed creams irritate my skin.", "Can you recommend a moisturiser?"),
    ("I read short poetry and avoid thick novels.", "What should I read on holiday?"),
    ("I keep a strictly vegan kitchen, with no honey.", "What can I cook for dinner?"),
)
REPLIES = ("Thank you for telling me.", "Understood.", "I will keep that in mind.")
SUBJECTS = (
    "the history of travel by sea",
    "how clothes are dyed",
    "why bread rises",
    "the rules of chess",
    "how a car battery works",
    "the phases of the moon",
    "how films were first coloured",
    "compound interest",
    "the migration of swallows",
    "how glass is made",
    "Roman aqueducts",
    "the origin of ball games",
)
REQUESTS = (
    "Can you explain {subject}?",
    "My nephew loves talking about {subject}. Where should he start?",
    "I have to give a talk on {subject}. Any advice?",
    "A colleague prefers to avoid {subject}. Is it really so hard?",
)
ADVICE = (
    "Begin with one clear example of {subject}, then add the details step by step.",
    "A public library will have a good introduction to {subject}, and so may a museum.",
    "Before reading about {subject}, write down three questions that you want answered.",
)


def rows(_: Sources) -> Iterator[Row]:
    for number, (preference, question) in enumerate(PREFERENCES):
        random = Seeded(f"demo/prefeval/{number}")
        filler = [_exchange(random) for _ in range(TURNS - 1)]
        # Half of the preferences lie outside the suite's window, and half inside.
        turn = random.between(1, 5) if number % 2 else random.between(16, TURNS - 3)
        reply = random.choice(REPLIES)
        yield history_row(filler, turn, preference=preference, reply=reply, question=question)


def _exchange(random: Seeded) -> tuple[str, str]:
    subject = random.choice(SUBJECTS)
    request, advice = random.choice(REQUESTS), random.choice(ADVICE)
    return request.format(subject=subject), advice.format(subject=subject)
