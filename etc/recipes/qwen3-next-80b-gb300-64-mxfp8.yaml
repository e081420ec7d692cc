format: 1
extends: qwen3-next-80b-gb300-64-bf16
description: Qwen3-Next 80B-A3B on 64 GB300, MXFP8, all-to-all, from a benchmark
runtime: {precision: mxfp8}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
notes:
  - Megatron-Bridge's recipe names the HybridEP backend but leaves the dispatcher at all-to-all, which is what runs.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb300/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_gb300_fp8mx_config
