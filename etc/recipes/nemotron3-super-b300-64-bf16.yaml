format: 1
extends: nemotron3-super-b200-64-bf16
description: Nemotron 3 Super on 64 B300, BF16, HybridEP, from a benchmark
hardware: {gpu: b300}
parallel: {ep: 8}
runtime:
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"
  recompute: "selective:moe_act,layernorm"
args: --te-rng-tracker
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b300/nemotronh.py#nemotron_3_super_pretrain_64gpu_b300_bf16_config
