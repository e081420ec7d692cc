format: 1
extends: nemotron3-super-b300-64-bf16
description: Nemotron 3 Super on 64 B300, MXFP8, HybridEP, from a benchmark
runtime: {precision: mxfp8, recompute: none}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-router-padding-for-quantization
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b300/nemotronh.py#nemotron_3_super_pretrain_64gpu_b300_fp8mx_config
