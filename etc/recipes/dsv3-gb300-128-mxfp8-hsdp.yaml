format: 1
extends: dsv3-gb300-64-bf16-fsdp
description: DeepSeek-V3 on 128 GB300, MXFP8, HybridEP, FSDP, for benchmarks
hardware: {gpus: 128}
parallel: {ep: 32}
batch: {mbs: 1}
runtime: {precision: mxfp8, cuda_graph: full_iteration}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_128gpu_gb300_fp8mx_hsdp_config
