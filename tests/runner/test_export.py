"""`bench data export --answers`, which hands a run to someone else's judge."""

import json

from support import bench, right_rows, write_rows


def test_only_the_chosen_tasks_answers_are_exported_and_a_shortfall_is_told():
    asked = right_rows("niah")
    write_rows(asked[:5] + right_rows("qasper", "qmsum", "prefeval"))
    exported = bench("data export --suite demo --task niah --answers preds.jsonl")
    assert list(map(json.loads, exported.stdout.splitlines())) == [
        {"question_id": row["id"], "hypothesis": row["prediction"]} for row in asked[:5]
    ]
    assert f"answers only 5 of {len(asked)} questions" in exported.stderr
    assert not bench("data export --suite demo --task qmsum --answers preds.jsonl").stderr
