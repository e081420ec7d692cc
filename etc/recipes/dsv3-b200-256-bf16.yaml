format: 1
extends: dsv3-h100-1024-bf16
description: DeepSeek-V3 on 256 B200, BF16, HybridEP, from a benchmark
hardware: {gpu: b200, gpus: 256}
parallel: {tp: 1, pp: 16, ep: 8, layout: "Et*4|(t*4|)*14tmL"}
batch: {gbs: 4096}
runtime: {recompute: "selective:mla_up_proj"}
args: --overlap-grad-reduce --overlap-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b200/deepseek_v3.py#deepseek_v3_pretrain_256gpu_b200_bf16_config
