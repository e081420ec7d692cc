format: 1
extends: dsv3-h100-1024-bf16
description: DeepSeek-V3 on 1024 H100, BF16, HybridEP, for training
parallel: {pp: 16, layout: "Et*4|(t*4|)*14tmL"}
batch: {gbs: 4096}
runtime: {recompute: none, routing: natural}
env:
  NUM_OF_TOKENS_PER_CHUNK_COMBINE_API: null
notes:
  - The source leaves CUDA_DEVICE_MAX_CONNECTIONS unset, which Megatron-LM refuses with TP on H100, so the derived 1 applies.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/deepseek/h100/deepseek_v3.py#deepseek_v3_pretrain_1024gpu_h100_bf16_config
