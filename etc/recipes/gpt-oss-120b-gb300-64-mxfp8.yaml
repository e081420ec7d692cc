format: 1
extends: gpt-oss-120b-b300-64-mxfp8
description: GPT-OSS 120B on 64 GB300, MXFP8, HybridEP, for benchmarks
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {ep: 16}
runtime: {ep_overlap: yes, cuda_graph: full_iteration, cuda_graph_scopes: none}
published_tflops: 1077
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/gb300/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
