format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 B300, BF16, HybridEP, from a benchmark
hardware: {gpu: b300}
parallel: {pp: 8}
runtime: {cuda_graph: transformer_engine, cuda_graph_scopes: "attn,moe_router,moe_preprocess"}
args: --te-rng-tracker
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b300/deepseek_v3.py#deepseek_v3_pretrain_256gpu_b300_bf16_config
