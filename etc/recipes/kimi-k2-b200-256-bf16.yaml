format: 1
extends: kimi-k2-h100-1024-bf16
description: Kimi K2 on 256 B200, BF16, all-to-all, from a benchmark
hardware: {gpu: b200, gpus: 256}
parallel: {tp: 1, ep: 16, layout: "Et*4|(t*4|)*14tL"}
batch: {gbs: 2048}
runtime: {recompute: "selective:mla_up_proj"}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/b200/kimi_k2.py#kimi_k2_pretrain_256gpu_b200_bf16_config
