format: 1
extends: qwen3-30b-b200-8-bf16
description: Qwen3 30B-A3B on 8 B200, MXFP8, HybridEP, from a benchmark
runtime: {precision: mxfp8, ep_overlap: yes}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --delay-wgrad-compute
  --moe-hybridep-num-sms 64 --moe-hybridep-num-sms-preprocessing 32
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b200_fp8mx_config
