format: 1
extends: nemotron3-ultra-256-deterministic
description: Nemotron 3 Ultra on 256 GB200, BF16, NCCL EP, deterministic, for training
runtime: {dispatcher: ncclep}
notes:
  - The precision-aware optimizer is that of the HybridEP revision. This revision of Megatron-Bridge turns it off.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@324ce3b99:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_256gpu_gb200_bf16_ep16_deterministic_config
  - NVIDIA-NeMo/Megatron-Bridge@addfc1d22:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_ultra.py
