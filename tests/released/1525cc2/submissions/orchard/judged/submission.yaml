format: 1
name: judged
suite: orchard
fingerprints:
  notes: v1:6145551d4557b983
  likes: v1:0031411eb6981577
model: scripted
method: chat
authors:
- Longturn
date: '2026-01-02'
family: judged
query_aware: false
revisions:
  served_model: scripted-1
settings:
  request:
    seed: 1
  model: scripted
command: bench run --suite orchard --system chat -o preds.jsonl --set request.seed=1 --set model=scripted --set base_url=URL
