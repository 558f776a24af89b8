format: 1
name: leaked
suite: meadow
fingerprints:
  notes: v1:220ef8cb5be2bf1f
  tills: v1:ecb9ffea2ae81dac
model: none
method: store:Store
authors:
- Longturn
date: '2026-12-29'
reader: none
context_tokens: 2000
query_aware: true
longturn: 0.1.0
code_hash: 5e065688dd3643bc
settings:
  memory: store:Store
  options:
    mode: plain
    dsn: postgresql://app:not-a-real-password@db/one
command: bench run --suite meadow --system memory -o preds.jsonl --set memory=store:Store --set options.mode=plain --set options.dsn=postgresql://app:not-a-real-password@db/one
