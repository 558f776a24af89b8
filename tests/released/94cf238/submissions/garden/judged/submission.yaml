format: 1
name: judged
suite: garden
fingerprints:
  niah: v1:8baa4aeccd43a1ba
  likes: v1:9e41cf52958b6600
  talks: v1:e3cbb2e3038336bb
model: none
method: bm25
authors:
- Longturn
date: '2026-12-25'
query_aware: true
command: bench run --suite garden --system bm25 -o preds.jsonl
