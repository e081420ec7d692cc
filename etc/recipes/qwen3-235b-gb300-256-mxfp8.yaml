format: 1
extends: qwen3-235b-gb200-256-mxfp8
description: Qwen3 235B-A22B on 256 GB300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb300}
parallel: {pp: 4, vpp: 12}
batch: {mbs: 2}
published_tflops: 1306
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb300/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
