format: 1
extends: dsv3-gb300-64-bf16-fsdp
description: DeepSeek-V3 on 64 GB300, MXFP8, HybridEP, FSDP, from a benchmark
runtime: {precision: mxfp8}
args: >-
  --outer-dp-sharding-strategy no_shard --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
  --fp8-output-proj
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
notes:
  - Megatron-Bridge's recipe routes in BF16; this one keeps the model's FP32 router.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_64gpu_gb300_fp8mx_fsdp_config
