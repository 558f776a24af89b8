format: 1
name: text-ivf
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  qasper: v1:049d45e147ae35dc
  qmsum: v1:e46cfbb1b5049aac
  prefeval: v1:a89f7035ba822eb7
  dialong: v1:7eef24cede98b140
model: Xenova/all-MiniLM-L6-v2
method: text-ivf
authors:
- Longturn
date: '2026-12-30'
reader: none
query_aware: true
longturn: 0.2.0
revisions:
  embedder: 751bff37182d3f1213fa05d7196b954e230abad9
command: bench run --suite demo --system text-ivf -o preds.jsonl
