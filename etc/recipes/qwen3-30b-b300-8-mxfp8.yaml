format: 1
extends: qwen3-30b-b300-8-bf16
description: Qwen3 30B-A3B on 8 B300, MXFP8, HybridEP, for benchmarks
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration, cuda_graph_scopes: none}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b300_fp8mx_config
