format: 1
extends: qwen3-235b-b200-256-bf16
description: Qwen3 235B-A22B on 256 B200, MXFP8, HybridEP, for benchmarks
parallel: {vpp: 3}
runtime: {precision: mxfp8, dispatcher: hybridep, ep_overlap: yes, cuda_graph: full_iteration}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_b200_fp8mx_config
