format: 1
extends: gpt-oss-120b-b200-64-bf16
description: GPT-OSS 120B on 64 B200, MXFP8, all-to-all, from a benchmark
runtime: {precision: mxfp8}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/b200/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_b200_fp8mx_config
