format: 1
extends: qwen3-30b-b300-8-bf16
description: Qwen3 30B-A3B on 8 GB300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration, cuda_graph_scopes: none}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-expert-rank-capacity-factor 1.5
  --moe-paged-stash --moe-paged-stash-buffer-size-factor-cuda 1.2 --delay-wgrad-compute
  --high-priority-a2a-comm-stream --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32
  --moe-paged-stash-buffer-size-factor-cpu 1.0 --moe-pad-experts-for-cuda-graph-inference
  --moe-hybridep-num-sms-preprocessing 32
published_tflops: 1029
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb300/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
