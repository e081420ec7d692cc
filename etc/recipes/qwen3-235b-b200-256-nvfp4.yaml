format: 1
extends: qwen3-235b-b200-256-bf16
description: Qwen3 235B-A22B on 256 B200, NVFP4, all-to-all, from a benchmark
parallel: {vpp: none}
runtime: {precision: nvfp4}
args: --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_b200_nvfp4_config
