format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 H100, BF16, all-to-all, FSDP, for training
hardware: {gpu: h100, gpus_per_node: 8}
parallel: {pp: 1, ep: 64, fsdp: yes}
batch: {gbs: 512}
runtime: {dispatcher: alltoall, recompute: "full:block:108", offload: none}
env:
  NCCL_BUFFSIZE: 262144
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
sources:
  - NVIDIA-NeMo/Megatron-Bridge@addfc1d22:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_256gpu_h100_bf16_fsdp_config
