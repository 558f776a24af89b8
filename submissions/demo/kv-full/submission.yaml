format: 1
name: kv-full
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  qasper: v1:049d45e147ae35dc
  qmsum: v1:e46cfbb1b5049aac
  prefeval: v1:a89f7035ba822eb7
  dialong: v1:7eef24cede98b140
model: HuggingFaceTB/SmolLM2-360M-Instruct
method: full attention
authors:
- Longturn
date: '2026-12-30'
description: A small model, on one CPU thread of a busy machine, so the times are rough.
reader: HuggingFaceTB/SmolLM2-360M-Instruct
prompt: the task's, with facts asked one by one (wording 2)
context_window: 8192
budget: 1
query_aware: false
longturn: 0.2.0
revisions:
  model: a10cc1512eabd3dde888204e902eca88bddb4951
  torch: 2.13.0+cpu
  transformers: 5.2.0
  prompts: 0aa554107f280fa5
  device: cpu
  dtype: bfloat16
settings:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  attention: full
command: bench run --suite demo --system kv-ivf -o preds.jsonl --set model=HuggingFaceTB/SmolLM2-360M-Instruct --sweep attention=ivf,full,window
