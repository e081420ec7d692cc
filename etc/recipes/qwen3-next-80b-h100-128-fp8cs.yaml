format: 1
extends: qwen3-next-80b-h100-128-bf16
description: Qwen3-Next 80B-A3B on 128 H100, tensorwise FP8, all-to-all, from a benchmark
runtime: {precision: fp8cs}
args: --fp8-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_128gpu_h100_fp8cs_config
