"""Questions on research papers: Qasper's development set (Dasigi et al. 2021)."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.rows import Row
from ..groups import Document, grouped_rows
from ..sources import Sources


def rows(sources: Sources) -> Iterator[Row]:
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
