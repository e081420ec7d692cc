format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 B300, BF16, HybridEP, from a benchmark
hardware: {gpu: b300}
batch: {mbs: 4}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b300/nemotronh.py#nemotron_3_nano_pretrain_8gpu_b300_bf16_config
