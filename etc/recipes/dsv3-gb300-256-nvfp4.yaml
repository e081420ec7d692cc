format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 GB300, NVFP4, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {pp: 2, ep: 32}
batch: {mbs: 2}
runtime: {precision: nvfp4}
args: --fp4-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_256gpu_gb300_nvfp4_config
