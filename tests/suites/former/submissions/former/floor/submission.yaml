format: 1
name: floor
suite: former
fingerprints:
  values: v1:105c7731f36e9132
  timed: v1:587e4484df069885
  clock: v1:57f674b5496047b9
  stamps: v1:5cd78ca378c85384
model: none
method: reads nothing
authors:
- Longturn
date: '2026-12-26'
budget: 0
command: bench run --suite former --system floor -o preds.jsonl
