format: 1
extends: qwen3-235b-b200-256-bf16
description: Qwen3 235B-A22B on 256 B200, MXFP8, HybridEP, from a benchmark
parallel: {vpp: 3}
runtime: {precision: mxfp8, dispatcher: hybridep, ep_overlap: yes, cuda_graph: full_iteration}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-expert-rank-capacity-factor 1.5
  --moe-paged-stash --moe-paged-stash-buffer-size-factor-cuda 1.2 --delay-wgrad-compute
  --high-priority-a2a-comm-stream --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32
  --moe-paged-stash-buffer-size-factor-cpu 1.0 --moe-pad-experts-for-cuda-graph-inference
  --moe-hybridep-num-sms 32 --moe-hybridep-num-sms-preprocessing 32 --te-rng-tracker
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_b200_fp8mx_config
