format: 1
extends: qwen3-30b-b200-8-bf16
description: Qwen3 30B-A3B on 8 GB200, BF16, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_gb200_bf16_config
