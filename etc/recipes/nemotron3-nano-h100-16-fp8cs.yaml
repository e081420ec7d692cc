format: 1
extends: nemotron3-nano-h100-16-bf16
description: Nemotron 3 Nano on 16 H100, tensorwise FP8, HybridEP, from a benchmark
parallel: {ep: 16}
runtime: {precision: fp8cs, recompute: "selective:layernorm"}
args: --fp8-param-gather
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/h100/nemotronh.py#nemotron_3_nano_pretrain_16gpu_h100_fp8cs_config
