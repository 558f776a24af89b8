"""A parser that solves the errands suites from their exported text. It imports nothing of ours."""

import re

PLACE = re.compile(r"[A-Z][a-z]+ [A-Z][a-z]+ (?:Apartments|Clinic|Dental|Inn|Kitchen|Salon)")
PHONE = re.compile(r"\d{3}-555-01\d\d")
ADDRESS = re.compile(r"\d{3} [A-Z][a-z]+ (?:Avenue|Lane|Road|Street)")
FARE = re.compile(r"\$\d\d?\.\d\d")
DATE = re.compile(r" on (\d\d? \w+ \d{4})\)")


class Parser:
    """Keeps one line of text for each session that names one place, or that gives a fare.

    It gives every value that fits a question, so an ambiguous question would cost it points.
    """

    def __init__(self, texts):
        self.lines = []
        for text in texts:
            places, fares = set(PLACE.findall(text)), set(FARE.findall(text))
            addresses, phones = set(ADDRESS.findall(text)), set(PHONE.findall(text))
            if len(places) == 1:
                self.lines.append("|".join([*places, DATE.search(text)[1], *phones, *addresses]))
            elif fares and not places:
                self.lines.append("|".join([*fares, *addresses]))

    @property
    def memory_bytes(self):
        return len("\n".join(self.lines).encode())

    def answer(self, question):
        [place] = PLACE.findall(question)
        lines = [line for line in self.lines if line.startswith(place)]
        if "cab" in question:
            addresses = set(ADDRESS.findall("\n".join(lines)))
            rides = [line for line in self.lines if any(each in line for each in addresses)]
            values = FARE.findall("\n".join(rides))
        elif "year" in question:
            values = [line.split("|")[1] for line in lines]
        elif re.search("most recent|latest|newest", question):
            values = PHONE.findall("\n".join(lines[-1:]))
        else:
            values = PHONE.findall("\n".join(lines))
        return "; ".join(values) or "unknown"


def solve(episodes, window_tokens=None):
    """Returns the predictions for exported episodes, and the most bytes that the parser kept.

    With `window_tokens`, it reads only the sessions that begin within so many tokens of the end.
    """
    predictions, most_bytes = [], 0
    for episode in episodes:
        texts = [event["text"] for event in episode["events"] if event["type"] == "text"]
        characters = sum(map(len, texts))
        while window_tokens and characters // 4 > window_tokens:
            characters -= len(texts.pop(0))
        parser = Parser(texts)
        most_bytes = max(most_bytes, parser.memory_bytes)
        predictions += [
            {"id": event["id"], "prediction": parser.answer(event["question"])}
            for event in episode["events"]
            if event["type"] == "question"
        ]
    return predictions, most_bytes
