format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 GB300, NVFP4, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
batch: {mbs: 4}
runtime: {precision: nvfp4}
args: --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_nano_pretrain_8gpu_gb300_nvfp4_config
