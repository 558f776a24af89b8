format: 1
name: judged
suite: meadow
fingerprints:
  notes: v1:220ef8cb5be2bf1f
  tills: v1:ecb9ffea2ae81dac
model: none
method: bm25
authors:
- Longturn
date: '2026-12-29'
reader: none
query_aware: true
longturn: 0.1.0
command: bench run --suite meadow --system bm25 -o preds.jsonl
