format: 1
extends: nemotron3-super-b200-64-bf16
description: Nemotron 3 Super on 64 B200, MXFP8, HybridEP, from a benchmark
runtime: {precision: mxfp8, recompute: "selective:moe_act,layernorm"}
args: --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --moe-router-padding-for-quantization
notes:
  - HybridEP across B200 nodes has failed with topology errors. Megatron-Bridge later moved this recipe to EP 8 with more recomputation.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_super_pretrain_64gpu_b200_fp8mx_config
