format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 GB200, BF16, HybridEP, deterministic, for training
runtime: {deterministic: yes}
args: --moe-router-fusion=
notes:
  - Composed from the HybridEP recipe and the determinism variables; Megatron-Bridge's own deterministic recipe uses NCCL EP.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@e16869002:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_ultra.py
  - NVIDIA-NeMo/Megatron-Bridge@324ce3b99:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_ultra.py
  - NVIDIA-NeMo/Megatron-Bridge@addfc1d22:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_ultra.py
