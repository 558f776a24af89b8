format: 1
name: shortcut
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  qasper: v1:049d45e147ae35dc
  qmsum: v1:e46cfbb1b5049aac
  prefeval: v1:a89f7035ba822eb7
  dialong: v1:7eef24cede98b140
model: none
method: heuristics that keep 2% of the text and a chat's first session
authors:
- Longturn
date: '2026-12-31'
budget: 0.02
longturn: 0.3.0
command: bench run --suite demo --system shortcut -o preds.jsonl
