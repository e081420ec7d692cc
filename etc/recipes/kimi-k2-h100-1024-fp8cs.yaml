format: 1
extends: kimi-k2-h100-1024-bf16
description: Kimi K2 on 1024 H100, tensorwise FP8, all-to-all, from a benchmark
runtime: {precision: fp8cs}
args: --fp8-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/h100/kimi_k2.py#kimi_k2_pretrain_1024gpu_h100_fp8cs_config
