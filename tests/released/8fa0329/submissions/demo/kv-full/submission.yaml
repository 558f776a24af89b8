format: 1
name: kv-full
suite: demo
fingerprints:
  niah: v1:acbb95bf20f90fa8
  prefeval: v1:a89f7035ba822eb7
model: HuggingFaceTB/SmolLM2-360M-Instruct
method: full attention
authors:
- Longturn
date: '2026-12-25'
description: 'A control for kv-ivf: the same model and prefill, attending to every key. Run on one CPU thread of a busy machine.'
reader: HuggingFaceTB/SmolLM2-360M-Instruct
prompt: the task's, with facts asked one by one
context_window: 8192
budget: 1
query_aware: false
revisions:
  model: a10cc1512eabd3dde888204e902eca88bddb4951
  torch: 2.13.0+cpu
  transformers: 5.27.1
settings:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  attention: full
command: bench run --suite demo --system kv-ivf -o preds.jsonl --task niah --task prefeval --set model=HuggingFaceTB/SmolLM2-360M-Instruct --set attention=full
