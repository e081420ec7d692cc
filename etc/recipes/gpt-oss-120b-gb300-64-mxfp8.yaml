format: 1
extends: gpt-oss-120b-b300-64-mxfp8
description: GPT-OSS 120B on 64 GB300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {ep: 16}
runtime: {ep_overlap: yes, cuda_graph: full_iteration, cuda_graph_scopes: none}
args: >-
  --moe-expert-rank-capacity-factor 1.5 --moe-paged-stash
  --moe-paged-stash-buffer-size-factor-cuda 1.2 --delay-wgrad-compute
  --high-priority-a2a-comm-stream --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32
  --fp8-output-proj --moe-paged-stash-buffer-size-factor-cpu 1.0
  --moe-pad-experts-for-cuda-graph-inference --moe-hybridep-num-sms-preprocessing 32
  --cuda-graph-warmup-steps 2
published_tflops: 1077
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/gb300/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
