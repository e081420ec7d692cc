format: 1
extends: kimi-k2-gb300-256-bf16
description: Kimi K2 on 256 GB300, MXFP8, HybridEP, from a benchmark
runtime: {precision: mxfp8}
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/gb300/kimi_k2.py#kimi_k2_pretrain_256gpu_gb300_fp8mx_config
