format: 1
extends: dsv3-gb300-64-bf16-fsdp
description: DeepSeek-V3 on 64 GB300, MXFP8, HybridEP, FSDP, for benchmarks
runtime: {precision: mxfp8}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_64gpu_gb300_fp8mx_fsdp_config
