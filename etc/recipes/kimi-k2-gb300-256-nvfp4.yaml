format: 1
extends: kimi-k2-gb300-256-bf16
description: Kimi K2 on 256 GB300, NVFP4, HybridEP, from a benchmark
runtime: {precision: nvfp4}
args: --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/gb300/kimi_k2.py#kimi_k2_pretrain_256gpu_gb300_nvfp4_config
