format: 1
extends: qwen3-next-80b-b200-64-bf16
description: Qwen3-Next 80B-A3B on 64 B300, MXFP8, DeepEP, from a benchmark
hardware: {gpu: b300}
batch: {mbs: 2}
runtime: {precision: mxfp8}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_b300_fp8mx_config
