format: 1
name: kv-full
suite: errands
fingerprints:
  8k: v1:2508addbebb5bf13
model: HuggingFaceTB/SmolLM2-360M-Instruct
method: full attention
authors:
- Longturn
date: '2026-12-27'
description: Full attention with a small model. The 8k task on a CPU. Each prefill was computed once and used by both kv-full and kv-ivf, with its matrix products in float32, so neither row gives its times.
reader: HuggingFaceTB/SmolLM2-360M-Instruct
prompt: the task's, with facts asked one by one
context_window: 8192
budget: 1
query_aware: false
longturn: 0.1.0
revisions:
  model: a10cc1512eabd3dde888204e902eca88bddb4951
  torch: 2.13.0+cpu
  transformers: 5.2.0
  prompts: 0aa554107f280fa5
  device: cpu
  dtype: bfloat16
settings:
  model: HuggingFaceTB/SmolLM2-360M-Instruct
  dtype: bfloat16
  attention: full
command: bench run --suite errands --system kv-ivf -o preds.jsonl --task 8k --set model=HuggingFaceTB/SmolLM2-360M-Instruct --set dtype=bfloat16 --set attention=full
