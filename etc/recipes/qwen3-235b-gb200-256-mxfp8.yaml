format: 1
extends: qwen3-235b-h100-256
description: Qwen3 235B-A22B on 256 GB200, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {tp: 1, vpp: 3}
runtime: {precision: mxfp8, dispatcher: hybridep, cuda_graph: full_iteration}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-expert-rank-capacity-factor 1.5
  --moe-paged-stash --moe-paged-stash-buffer-size-factor-cuda 1.2 --high-priority-a2a-comm-stream
  --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32
  --moe-paged-stash-buffer-size-factor-cpu 1.0 --moe-pad-experts-for-cuda-graph-inference
  --moe-hybridep-num-sms 32 --moe-hybridep-num-sms-preprocessing 32 --te-rng-tracker
published_tflops: 1077
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
