"""Made-up content of the sizes that the official suites' authors give."""

import random

WORDS = (  # noqa: SIM905
    "garden violin harbour pepper winter cousin bicycle lantern market puzzle river school ticket "
    "honey castle doctor engine forest guitar island jacket kitten ladder meadow nephew orange"
).split()
TIMES = ("at first", "3 days later", "5 hours later", "2 weeks later")


def sentence(draw, words):
    return " ".join(draw.choices(WORDS, k=words)).capitalize() + "."


def conversations(count=100):
    """Each has about 3,700 tokens, 110 utterances and 198 facts."""
    draw = random.Random(0)

    def turns(count, words):
        said = (f'{sentence(draw, words)} Well, it\'s "fine", no?' for _ in range(count))
        return [(f"Speaker {at % 2 + 1}", text) for at, text in enumerate(said)]

    def facts(count):
        said = (
            f"Speaker {draw.randint(1, 2)} has a {sentence(draw, 6).lower()}" for _ in range(count)
        )
        return [(text, draw.randint(1, 27)) for text in said]

    return [
        [
            {"time": time, "original": turns(12, 10), "smoothed": turns(13, 12)}
            | {"extended": turns(28, 14), "true": facts(25), "false": facts(24)}
            for time in TIMES
        ]
        for _ in range(count)
    ]


def sequences(rows=12, words=3000):
    """The last two questions of a text that is not the last come after the next text."""
    draw, samples = random.Random(0), []
    for _ in range(rows):
        events, waiting = [], []
        for number in range(3):
            text = " ".join(sentence(draw, 10) for _ in range(words // 10))
            asked = [
                {"kind": "question", "about": number, "question": sentence(draw, 8)[:-1] + "?"}
                | {"answers": [sentence(draw, 3) for _ in range(1 + at % 2)]}
                for at in range(5)
            ]
            events += [{"kind": "text", "number": number, "text": text}, *asked[:3], *waiting]
            waiting = asked[3:]
        samples.append(events + waiting)
    return samples


def histories(rows=3, turns=300, preference_at=271, words=20):
    draw, samples = random.Random(0), []
    for _ in range(rows):
        said = [
            (role, sentence(draw, words)) for _ in range(turns) for role in ("user", "assistant")
        ]
        said[2 * preference_at - 2] = "user", (preference := f"I dislike {sentence(draw, 4)}")
        samples.append({"turns": said, "preference": preference, "question": sentence(draw, 9)})
    return samples
