format: 1
extends: kimi-k2-b200-256-bf16
description: Kimi K2 on 256 B300, BF16, all-to-all, from a benchmark
hardware: {gpu: b300}
batch: {mbs: 2, gbs: 4096}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/b300/kimi_k2.py#kimi_k2_pretrain_256gpu_b300_bf16_config
