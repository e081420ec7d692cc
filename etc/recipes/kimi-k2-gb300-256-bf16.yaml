format: 1
extends: kimi-k2-gb200-256-bf16
description: Kimi K2 on 256 GB300, BF16, HybridEP, from a benchmark
hardware: {gpu: gb300}
batch: {mbs: 2, gbs: 4096}
runtime: {cuda_graph: none, cuda_graph_scopes: none}
args: --te-rng-tracker=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/gb300/kimi_k2.py#kimi_k2_pretrain_256gpu_gb300_bf16_config
