format: 1
extends: kimi-k2-b200-256-bf16
description: Kimi K2 on 256 B200, MXFP8, all-to-all, from a benchmark
runtime: {precision: mxfp8}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/b200/kimi_k2.py#kimi_k2_pretrain_256gpu_b200_fp8mx_config
