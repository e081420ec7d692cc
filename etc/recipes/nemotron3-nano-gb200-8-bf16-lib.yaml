format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 GB200, BF16, HybridEP, for training
hardware: {gpu: gb200, gpus_per_node: 4}
batch: {seq: 4096}
args: --cross-entropy-fusion-impl native
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_nano.py#nemotron_3_nano_gb200_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_nano.py#nemotron_3_nano_pretrain_8gpu_gb200_bf16_config
