format: 1
extends: qwen3-30b-gb200-8-bf16
description: Qwen3 30B-A3B on 8 GB200, MXFP8, HybridEP, for benchmarks
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration, cuda_graph_scopes: none}
published_tflops: 923
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
