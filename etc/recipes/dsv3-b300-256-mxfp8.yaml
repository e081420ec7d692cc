format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 B300, MXFP8, HybridEP, for benchmarks
hardware: {gpu: b300}
parallel: {pp: 8}
runtime: {precision: mxfp8, ep_overlap: yes, cuda_graph: full_iteration}
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
  TORCH_NCCL_AVOID_RECORD_STREAMS: 1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b300/deepseek_v3.py#deepseek_v3_pretrain_256gpu_b300_fp8mx_config
