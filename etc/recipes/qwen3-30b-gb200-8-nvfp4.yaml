format: 1
extends: qwen3-30b-gb200-8-bf16
description: Qwen3 30B-A3B on 8 GB200, NVFP4, HybridEP, from a benchmark
runtime: {precision: nvfp4}
args: >-
  --use-precision-aware-optimizer --main-grads-dtype fp32 --main-params-dtype fp32
  --exp-avg-dtype fp32 --exp-avg-sq-dtype fp32 --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_gb200_bf16_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_gb200_nvfp4_config
