format: 1
extends: gpt-oss-120b-h100-64-bf16
description: GPT-OSS 120B on 64 H100, tensorwise FP8, all-to-all, from a benchmark
runtime: {precision: fp8cs}
args: --fp8-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/h100/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_h100_fp8cs_config
