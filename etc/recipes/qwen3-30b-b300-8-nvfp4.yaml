format: 1
extends: qwen3-30b-b300-8-bf16
description: Qwen3 30B-A3B on 8 B300, NVFP4, HybridEP, from a benchmark
runtime: {precision: nvfp4}
args: --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b300_bf16_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b300_nvfp4_config
