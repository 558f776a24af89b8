format: 1
name: kv-window
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  prefeval: v1:a89f7035ba822eb7
model: HuggingFaceTB/SmolLM2-360M-Instruct
method: recent window
authors:
- Longturn
date: '2026-12-25'
description: 'A control for kv-ivf: the same model and prefill, attending only to the first 4 and the last 64 tokens. Run on one CPU thread of a busy machine.'
reader: HuggingFaceTB/SmolLM2-360M-Instruct
prompt: the task's, with facts asked one by one
context_window: 8192
budget: 0
query_aware: false
revisions:
  model: a10cc1512eabd3dde888204e902eca88bddb4951
  torch: 2.13.0+cpu
  transformers: 5.27.1
settings:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  attention: window
command: bench run --suite demo --system kv-ivf -o preds.jsonl --task niah --task prefeval --set model=HuggingFaceTB/SmolLM2-360M-Instruct --set attention=window
