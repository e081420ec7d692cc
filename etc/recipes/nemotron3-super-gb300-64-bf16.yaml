format: 1
extends: nemotron3-super-b300-64-bf16
description: Nemotron 3 Super on 64 GB300, BF16, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {ep: 64}
runtime: {recompute: none}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_super_pretrain_64gpu_gb300_bf16_config
