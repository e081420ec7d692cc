format: 1
extends: qwen3-235b-b200-256-bf16
description: Qwen3 235B-A22B on 256 GB200, BF16, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {vpp: none}
runtime:
  dispatcher: hybridep
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
args: --moe-hybridep-num-sms 32 --te-rng-tracker
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_gb200_bf16_config
