format: 1
extends: nemotron3-nano-h100-16-bf16
description: Nemotron 3 Nano on 8 B200, BF16, HybridEP, from a benchmark
hardware: {gpu: b200, gpus: 8}
batch: {mbs: 2, gbs: 512}
runtime: {cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess", recompute: none}
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_nano_pretrain_8gpu_b200_bf16_config
