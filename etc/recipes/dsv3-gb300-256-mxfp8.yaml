format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 GB300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {pp: 2, ep: 32}
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration, recompute: none}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-expert-rank-capacity-factor 1.5
  --moe-paged-stash --moe-paged-stash-buffer-size-factor-cuda 1.2 --delay-wgrad-compute
  --high-priority-a2a-comm-stream --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32
  --fp8-output-proj --moe-paged-stash-buffer-size-factor-cpu 1.0
  --moe-pad-experts-for-cuda-graph-inference --moe-hybridep-num-sms-preprocessing 32
  --te-rng-tracker
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
published_tflops: 1635
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_256gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
