format: 1
name: kv-ivf
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  qasper: v1:049d45e147ae35dc
  qmsum: v1:e46cfbb1b5049aac
  prefeval: v1:a89f7035ba822eb7
  dialong: v1:7eef24cede98b140
model: HuggingFaceTB/SmolLM2-360M-Instruct
method: kv-ivf
authors:
- Longturn
date: '2026-12-25'
description: The reference method with a small model, on one CPU thread of a busy machine.
reader: HuggingFaceTB/SmolLM2-360M-Instruct
prompt: the task's, with facts asked one by one
context_window: 8192
budget: 0.1
query_aware: true
revisions:
  model: a10cc1512eabd3dde888204e902eca88bddb4951
  torch: 2.13.0+cpu
  transformers: 5.27.1
settings:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
command: bench run --suite demo --system kv-ivf -o preds.jsonl --set model=HuggingFaceTB/SmolLM2-360M-Instruct
