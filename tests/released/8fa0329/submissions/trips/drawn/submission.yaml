format: 1
name: drawn
suite: trips
fingerprints:
  8k: v1:cb91b23b78667986
model: none
method: bm25
authors:
- Longturn
date: '2026-12-29'
reader: none
query_aware: true
longturn: 0.1.0
settings:
  whole_sessions: true
command: bench run --suite trips --system bm25 -o preds.jsonl --set whole_sessions=true
