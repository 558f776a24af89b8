format: 1
name: bm25-window
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  qasper: v1:049d45e147ae35dc
  qmsum: v1:e46cfbb1b5049aac
  prefeval: v1:a89f7035ba822eb7
  dialong: v1:7eef24cede98b140
model: none
method: bm25
authors:
- Longturn
date: '2026-12-30'
reader: none
context_window: 1000
query_aware: true
longturn: 0.2.0
settings:
  window: 1000
command: bench run --suite demo --system bm25 -o preds.jsonl --set window=1000
