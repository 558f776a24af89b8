"""Writers that lay out given content as the DiaLong and multi-turn123 files might look.

The layouts were written from the benchmarks' descriptions alone, without sight of the real files
or of the code that reads them. Each keeps the wording, speaker names and order of its content.
"""

import csv
import json
from pathlib import Path

DIALONG = {}
SEQUENCES = {}
PREFEVAL = {}


def _layout(registry, **attributes):
    """Register a writer. Those for Parquet are given one sample and its position at a time."""

    def register(function):
        def each_sample(samples):
            return [function(i, sample) for i, sample in enumerate(samples)]

        writer = registry[function.__name__] = function if registry is DIALONG else each_sample
        vars(writer).update(attributes)
        return writer

    return register


def _write(path, rows, index=False, encoding="utf-8", newline="\n"):
    """Write rows as pandas would, with its unnamed index column if that is asked for."""
    if index:
        rows = [{"": i, **row} for i, row in enumerate(rows)]
    with Path(path).open("w", encoding=encoding, newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator=newline)
        writer.writeheader()
        writer.writerows(rows)


def _sessions(conversations):
    """Yield each session after its conversation's position and its own, both from zero."""
    for c, conversation in enumerate(conversations):
        for s, session in enumerate(conversation):
            yield c, s, session


def _lines(turns):
    return [f"{speaker}: {text}" for speaker, text in turns]


def _script(turns, gap="\n"):
    return gap.join(_lines(turns))


def _numbered(items):
    return "\n".join(f"{n}. {item}" for n, item in enumerate(items, 1))


@_layout(DIALONG, has_time=True, has_lines=True)
def pipeline_stages(conversations, path):
    """Each session is a row, and each stage of the pipeline has added a column."""
    rows = [
        {
            "Conversation ID": c + 1,
            "Session": s + 1,
            "Time Elapsed": session["time"],
            "Original Dialogue": _script(session["original"]),
            "Smoothed Dialogue": _script(session["smoothed"]),
            "Extended Dialogue": _script(session["extended"]),
            "True Facts": _numbered(f"{fact} (Line {n})" for fact, n in session["true"]),
            "False Facts": _numbered(f"{fact} (Line {n})" for fact, n in session["false"]),
        }
        for c, s, session in _sessions(conversations)
    ]
    _write(path, rows, index=True)


@_layout(DIALONG, has_time=True, has_lines=False)
def wide_frame(conversations, path):
    """Each conversation is a row, and its lists are saved as Python prints them."""
    rows = []
    for c, conversation in enumerate(conversations):
        row = {"initial_data_id": f"test_{c}"}
        for s, session in enumerate(conversation, 1):
            row[f"session{s}"] = repr(_lines(session["original"]))
            row[f"session{s}_time"] = session["time"]
        for s, session in enumerate(conversation, 1):
            row[f"session{s}_long"] = _script(session["extended"], "\n\n")
        for s, session in enumerate(conversation, 1):
            row[f"true_facts_{s}"] = repr([fact for fact, _ in session["true"]])
            row[f"false_facts_{s}"] = repr([fact for fact, _ in session["false"]])
        rows.append(row)
    _write(path, rows, index=True)


@_layout(DIALONG, has_time=False, has_lines=True)
def raw_completions(conversations, path):
    """The model's replies are saved unparsed, so one cell holds both kinds of facts."""
    rows = []
    for c, s, session in _sessions(conversations):
        true = _numbered(f"{fact} [line {n}]" for fact, n in session["true"])
        false = _numbered(f"{fact} [Refuted by line {n}]" for fact, n in session["false"])
        rows.append(
            {
                "dialog_id": c,
                "session_num": s + 1,
                "msc_dialog": _script(session["original"]),
                "gpt4_rewrite": _script(session["smoothed"], "\n\n"),
                "gpt4_expanded": _numbered(_lines(session["extended"])),
                "gpt4_facts": f"True Facts:\n{true}\n\nFalse Facts:\n{false}",
                "num_tokens": len(_script(session["extended"])) // 4,
            }
        )
    _write(path, rows)


@_layout(DIALONG, has_time=False, has_lines=True)
def exploded_facts(conversations, path):
    """Each fact is a labelled row that repeats the dialogue it is about."""
    rows = [
        {
            "conv_id": c,
            "session_id": s + 1,
            "dialogue": _script(session["extended"]),
            "fact": fact,
            "label": kind == "true",
            "citation": f"Line {n}",
        }
        for c, s, session in _sessions(conversations)
        for kind in ("true", "false")
        for fact, n in session[kind]
    ]
    _write(path, rows)


@_layout(DIALONG, has_time=True, has_lines=True)
def json_cells(conversations, path):
    """Four frames of JSON cells are stacked, so all first sessions precede all second ones."""
    rows = [
        {
            "id": f"test_{c}",
            "session_idx": s,
            "time_gap": session["time"],
            "dialog": json.dumps([{"speaker": a, "text": b} for a, b in session["extended"]]),
            "n_utterances": len(session["extended"]),
            "facts_true": json.dumps([{"fact": f, "line": n} for f, n in session["true"]]),
            "facts_false": json.dumps([{"fact": f, "line": n} for f, n in session["false"]]),
        }
        for c, s, session in _sessions(conversations)
    ]
    _write(path, sorted(rows, key=lambda row: row["session_idx"]))


@_layout(DIALONG, has_time=True, has_lines=True)
def checked_spreadsheet(conversations, path):
    """A sheet for manual checking names each conversation once and quotes the cited lines."""
    rows = []
    for c, s, session in _sessions(conversations):
        lines = _lines(session["extended"])
        row = {
            "Conversation #": "" if s else c + 1,
            "Session #": f"Session {s + 1}",
            "Time": session["time"],
            "Conversation": "\n".join(f"Line {n}: {line}" for n, line in enumerate(lines, 1)),
        }
        for column, kind in (("Facts", "true"), ("False Facts", "false")):
            cited = (f'- {fact} (Line {n}: "{lines[n - 1]}")' for fact, n in session[kind])
            row[column] = "\n".join(cited)
        rows.append({**row, "Verified?": "Y", "Notes": "" if (c + s) % 9 else "checked twice"})
    _write(path, rows, encoding="utf-8-sig", newline="\r\n")


@_layout(DIALONG, has_time=True, has_lines=False)
def whole_conversations(conversations, path):
    """One cell holds a whole conversation under headings, and its facts are lists of lists."""
    rows = [
        {
            "conversation": "\n\n".join(
                f"Session {s} ({session['time']}):\n{_script(session['extended'])}"
                for s, session in enumerate(conversation, 1)
            ),
            "true_facts": repr([[f for f, _ in session["true"]] for session in conversation]),
            "false_facts": repr([[f for f, _ in session["false"]] for session in conversation]),
            "num_utterances": sum(len(session["extended"]) for session in conversation),
        }
        for conversation in conversations
    ]
    _write(path, rows)


@_layout(DIALONG, has_time=False, has_lines=False)
def prompts_and_keys(conversations, path):
    """Each conversation is a row that gives every session's candidates and an answer key."""
    rows = []
    for conversation in conversations:
        row = {}
        for s, session in enumerate(conversation, 1):
            facts = [fact for fact, _ in [*session["true"], *session["false"]]]
            key = ["True"] * len(session["true"]) + ["False"] * len(session["false"])
            row[f"Session {s}"] = _script(session["extended"], "\n\n")
            row[f"Session {s} Facts"] = _numbered(facts)
            row[f"Session {s} Answers"] = _numbered(key)
        rows.append(row)
    _write(path, rows)


def _sequence(events, text_keys, question_keys, source=int, **blank):
    """Name each event's text and source, or question, answers and source, and pad the rest."""
    items = []
    for event in events:
        if event["kind"] == "text":
            kind, keys, values = "transcript", text_keys, [event["text"], source(event["number"])]
        else:
            kind, keys = "question", question_keys
            values = [event["question"], event["answers"], source(event["about"])]
        items.append({"item_type": kind, **dict(zip(keys.split(), values, strict=False))})
    empty = {**dict.fromkeys(key for item in items for key in item), **blank}
    return [{**empty, **item} for item in items]


@_layout(SEQUENCES, has_source=True)
def nullable_fields(i, events):
    """Each kind of item has its own fields, and the other kind's fields are null."""
    items = _sequence(events, "transcript transcript_index", "question answers transcript_index")
    return {"sample_id": i, "num_transcripts": 3, "sequence": items}


@_layout(SEQUENCES, has_source=False)
def shared_content(i, events):
    """Texts and questions share one field, and nothing links a question to its text."""
    return {"id": f"group_{i}", "sequence": _sequence(events, "content", "content answer")}


@_layout(SEQUENCES, has_source=True)
def longbench_fields(i, events):
    """Items keep LongBench's field names, link by an identifier and leave unused fields empty."""
    ids = [f"{(3 * i + n + 1) * 2654435761 % 16**8:08x}" for n in range(3)]
    keys = "context source_id", "input answers source_id"
    items = _sequence(events, *keys, ids.__getitem__, context="", input="", answers=[])
    return {"_id": f"{i:05d}", "language": "en", "source_ids": ids, "sequence": items}


@_layout(SEQUENCES, has_source=True)
def delay_bookkeeping(i, events):
    """Texts count from one, and a question records whether it was moved past a later text."""
    items = _sequence(events, "text doc_id", "query all_answers source_doc_id", lambda n: n + 1)
    latest = 0
    for position, item in enumerate(items):
        latest = item["doc_id"] or latest
        item["answer"] = (item["all_answers"] or [None])[0]
        item.update(position=position, is_shifted=item["source_doc_id"] not in (None, latest))
    return {"group_id": i, "sequence": items, "num_items": len(items)}


@_layout(SEQUENCES, has_source=True)
def json_metadata(i, events):
    """The schema is kept flat by saving answers and bookkeeping as JSON strings."""
    items = _sequence(events, "text meta", "text answers_json meta", answers_json=[])
    for item in items:
        item["answers_json"] = json.dumps(item["answers_json"])
        item["meta"] = json.dumps({"context_idx": item["meta"]})
    return {"idx": i, "sequence": items}


@_layout(SEQUENCES, has_source=False)
def parallel_lists(i, events):
    """The items are saved as a dict of lists, as `datasets` does with a Sequence of dicts."""
    items = _sequence(events, "body", "query references", body="", query="", references=[])
    return {"id": str(i), "sequence": {key: [item[key] for item in items] for key in items[0]}}


def _static_row(sample, pieces, gap, describe):
    """Join a history's pieces, which are messages or whole exchanges, and note their spans."""
    segments, start, step = [], 0, len(sample["turns"]) // len(pieces)
    for n, piece in enumerate(pieces):
        message = n * step
        span = describe(sample["turns"][message][0], start, start + len(piece))
        span.update(turn_index=message // 2 + 1, is_preference_segment=message == 2 * 270)
        segments.append(span)
        start += len(piece) + len(gap)
    return {
        "context": gap.join(pieces),
        "queries": [sample["question"]],
        "answers": [sample["preference"]],
        "segment_meta": segments,
        "num_history_turns": len(sample["turns"]) // 2,
        "pref_insert_turn": 271,
    }


@_layout(PREFEVAL)
def message_spans(i, sample):
    """Each message has a span of characters that includes its role prefix."""
    parts = [f"{role.title()}: {text}" for role, text in sample["turns"]]
    row = _static_row(
        sample, parts, "\n", lambda r, a, b: {"role": r, "char_start": a, "char_end": b}
    )
    labels = {"preference": sample["preference"], "question": sample["question"]}
    return {"id": f"prefeval_{i}", **row, "labels": labels}


@_layout(PREFEVAL)
def exchange_spans(i, sample):
    """Each span covers a whole exchange, and the labels run parallel to the queries."""
    lines = [f"{role}: {text}\n" for role, text in sample["turns"]]
    parts = ["".join(lines[n : n + 2]) + "\n" for n in range(0, len(lines), 2)]
    row = _static_row(sample, parts, "", lambda _, a, b: {"start": a, "end": b})
    labels = [{"target_preference": sample["preference"], "final_question": sample["question"]}]
    return {"sample_id": i, "topic": "lifestyle_dietary", **row, "labels": labels}


@_layout(PREFEVAL)
def serialized_metadata(i, sample):
    """Roles are bracketed tags, and the nested metadata is saved as JSON strings."""
    parts = [f"[{role.upper()}]\n{text}" for role, text in sample["turns"]]
    row = _static_row(sample, parts, "\n\n", lambda r, a, b: {"role": r, "span": [a, b]})
    labels = {"explicit_preference": sample["preference"], "question": sample["question"]}
    row.update(labels=json.dumps(labels), segment_meta=json.dumps(row["segment_meta"]))
    return {"idx": i, **row, "variant": "PrefEval-static-300-history-last30-IVF"}
