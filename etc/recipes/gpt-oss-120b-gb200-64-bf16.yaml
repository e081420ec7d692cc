format: 1
extends: gpt-oss-120b-b200-64-bf16
description: GPT-OSS 120B on 64 GB200, BF16, all-to-all, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {ep: 64}
runtime: {ep_overlap: yes}
args: --delay-wgrad-compute
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/gb200/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_gb200_bf16_config
