format: 1
extends: qwen3-235b-h100-256
description: Qwen3 235B-A22B on 256 GB200, MXFP8, HybridEP, for benchmarks
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {tp: 1, vpp: 3}
runtime: {precision: mxfp8, dispatcher: hybridep, cuda_graph: full_iteration}
published_tflops: 1077
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
