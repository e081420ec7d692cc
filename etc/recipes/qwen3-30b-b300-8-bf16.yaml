format: 1
extends: qwen3-30b-b200-8-bf16
description: Qwen3 30B-A3B on 8 B300, BF16, HybridEP, from a benchmark
hardware: {gpu: b300}
batch: {mbs: 8}
runtime: {cuda_graph_scopes: "moe_router,moe_preprocess"}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b300_bf16_config
