format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 GB200, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {pp: 4, ep: 64}
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration}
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
published_tflops: 1276
published_routing: forced-balance
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb200/deepseek_v3.py#deepseek_v3_pretrain_256gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
