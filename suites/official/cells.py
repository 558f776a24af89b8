"""What a cell may hold: turns, facts, or the parts of several sessions."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any, cast

from ...core.conversations import TURN, Fact, parse_fact, parse_turns
from ...core.episodes import Turn
from ...core.tables import cell_list
from ..shapes.dialogue import numbered_in
from .proof import is_named

TRUE, FALSE = "true|correct|real|positives?", "false|incorrect|fake|negatives?|wrong"
LINE = "lines?|cit\\w+|refs?|references?|evidence|sources?|support"
LINE_NUMBER = re.compile(r"(?im)^[\[(]?(?:line |l)?\d+[\].):\t ]+(?=[^\n:]{1,40}:\** \S)")
NEXT_SPEAKER = re.compile(r"(?<=\S)(?: [|/]+ | |\\n|<br>)(?=(?:Speaker|Person) ?\w: )")
HEADING = re.compile(r"(?im)^[#=*\[ -]*session[ _]?\d\b[\]*=: -]*")
FACTS_HEADING = re.compile(rf"(?i)\W*({TRUE}|{FALSE})(?: facts| statements)?\W*")
LABEL = re.compile(
    r"(?i)^[\[(]?(true|false|t|f)(?:[\])]:?|:| -) *| *(?:[\[(]|[-|] )(true|false)[\])]?$"
)
CITED = re.compile(
    r"(?i)^[\[(]?lines? ?(\d+)[\]):-]+ *"
    r"|\s*(?:[\[(](?:[\w: ]{0,30}?\blines?:? ?|l)?(\d+)\b(?:[-,: ].*)?[\])]"
    r"|[-–—|;,]+ ?(?:\w+: )?lines?:? ?(\d+)|\| ?(\d+))\.?$"
)


def parsed(cell: object) -> Any:
    """A cell without its blanks, or the list or the object that it holds as JSON or as Python."""
    if not isinstance(cell, str):
        return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
    text = cell.replace("\xa0", " ").replace("\r\n", "\n").strip()
    if text.startswith("{"):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError):
                return parse(text)
    return (text or None) if (listed := cell_list(text)) == [text] else listed


def sessions_in(cell: object) -> list[Any]:
    """The parts of a cell that may hold one for each session. Few are as short as such a list."""
    if isinstance(cell, str):
        return [part.strip() for part in HEADING.split(cell)[1:]]
    if isinstance(cell, dict):
        return list(cell.values()) if all(re.search(r"\d", str(key)) for key in cell) else []
    return cell if isinstance(cell, list) and len(cell) <= 8 else []


def turns_in(cell: object) -> tuple[Turn, ...]:
    return parse_turns("\n".join(_lines(cell)))


def time_in(cell: object) -> str | None:
    """The time in the heading above a dialogue, as in "Session 2 (3 days later)"."""
    heading = " ".join(takewhile(lambda line: not TURN.fullmatch(line), _lines(cell)))
    return heading.strip(" ()[]*=#:-") or None


def _lines(cell: object) -> list[str]:
    def line(item: object) -> str:
        if isinstance(item, dict):
            words = [(key, value) for key, value in item.items() if isinstance(value, str)]
            words.sort(key=lambda pair: not is_named(pair[0], "speaker|role|id|name|agent"))
            item = [value for _, value in words]
        if isinstance(item, list | tuple):
            return ": ".join(part for part in item if isinstance(part, str))
        return str(item or "")

    text = "\n".join(map(line, cell if isinstance(cell, list) else [cell]))
    text = NEXT_SPEAKER.sub("\n", LINE_NUMBER.sub("", HEADING.sub("", text)))
    return [line.strip() for line in text.splitlines() if line.strip()]


def label_of(cell: object) -> bool | None:
    word = str(cell).strip().lower()
    if re.fullmatch(f"{TRUE}|t|yes|1", word):
        return True
    return False if re.fullmatch(f"{FALSE}|f|no|0", word) else None


def labels_in(cell: object) -> list[bool]:
    """The labels of a cell that holds nothing else."""
    labels = list(
        map(label_of, re.findall("[A-Za-z]+", str(cell)) or re.findall(r"\d+", str(cell)))
    )
    return [] if None in labels else list(map(bool, labels))


def facts_in(cell: object, true: bool | None, lines: object, labels: object) -> list[Fact]:
    """Lines and labels stand in the cell, or in cells of their own. A fact may be left with the
    label None."""
    facts = list(_facts(cell, true))
    if len(cited := re.findall(r"\d+", str(lines or ""))) == len(facts):
        facts = [replace(fact, line=int(line)) for fact, line in zip(facts, cited, strict=True)]
    if len(given := labels_in(labels)) == len(facts):
        facts = [replace(fact, true=label) for fact, label in zip(facts, given, strict=True)]
    return facts


def _facts(cell: object, true: bool | None) -> Iterator[Fact]:
    if isinstance(cell, dict):
        for key, value in cell.items():
            is_label = is_named(key, f"{TRUE}|{FALSE}") and isinstance(value, list)
            yield from _facts(
                *((value, is_named(key, TRUE)) if is_label else ([[key, value]], true))
            )
        return
    for item in cell if isinstance(cell, list) else _listed(str(cell or "")):
        if not isinstance(item, str):
            yield _from_parts(item, true)
        elif heading := FACTS_HEADING.fullmatch(item):
            true = label_of(heading[1])
        else:
            yield _from_text(item, true)


def _listed(text: str) -> list[str]:
    lines = (
        text.splitlines() if "\n" in text else re.split(r" ?\|\|+ ?| \| (?!\d)|(?<=[.)\]]); ", text)
    )
    return [item for line in lines if line.strip() for item in numbered_in(line.strip())]


def _from_text(item: str, true: bool | None) -> Fact:
    text, line = parse_fact(item.strip(), True).text, parse_fact(item.strip(), True).line
    for _ in range(2):  # Either the label or the citation may come last.
        if label := LABEL.search(text):
            text, true = LABEL.sub("", text), label_of(label[1] or label[2])
        if cited := CITED.search(text):
            text, line = CITED.sub("", text), int(next(filter(None, cited.groups())))
    return Fact(text.strip(), cast("bool", true), line)


def _from_parts(item: Any, true: bool | None) -> Fact:
    """An object or a tuple of a fact's words, and perhaps its line and its label."""
    parts: dict[Any, Any] = dict(item.items() if isinstance(item, dict) else enumerate(item))
    words = [key for key, value in parts.items() if isinstance(value, str) and " " in value]
    said = min(words, key=lambda key: is_named(key, LINE), default=None)
    fact = _from_text(str(parts.pop(said, "")), true)
    for key, value in parts.items():
        is_label = isinstance(value, bool | str) or is_named(key, "label|true|truth|answer")
        if is_label and label_of(value) is not None and not is_named(key, LINE):
            fact = replace(fact, true=label_of(value))
        elif (isinstance(key, int) or is_named(key, LINE)) and re.search(r"\d", str(value)):
            fact = replace(fact, line=int(re.findall(r"\d+", str(value))[0]))
    return fact
