format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 B200, MXFP8, HybridEP, from a benchmark
runtime: {precision: mxfp8}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-hybridep-num-sms 32
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_nano_pretrain_8gpu_b200_fp8mx_config
