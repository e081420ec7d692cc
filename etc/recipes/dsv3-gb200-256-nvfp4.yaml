format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 GB200, NVFP4, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {pp: 4, ep: 64}
runtime:
  precision: nvfp4
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: "selective:mlp"
args: --fp4-param-gather --te-rng-tracker
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb200/deepseek_v3.py#deepseek_v3_pretrain_256gpu_gb200_nvfp4_config
