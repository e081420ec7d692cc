format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 B300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: b300}
batch: {mbs: 4}
runtime: {precision: mxfp8}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b300/nemotronh.py#nemotron_3_nano_pretrain_8gpu_b300_fp8mx_config
