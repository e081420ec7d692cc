format: 1
description: Qwen3-Next 80B-A3B
# Three layers in four use linear attention, counted here as the smaller plain kind.
model:
  layers: 48
  mtp_layers: 1
  hidden: 2048
  heads: 16
  query_groups: 2
  kv_channels: 256
  ffn: 5120
  gated_mlp: yes
  experts: 512
  topk: 10
  moe_ffn: 512
  shared_expert_ffn: 512
  vocab: 151936
  untied_embeddings: yes
  total_params: 80B
  active_params: 3B
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:tests/unit_tests/models/qwen/test_qwen3_next_bridge.py
  - yanring/Megatron-MoE-ModelZoo@e865051:model_configs/benchmarking/Qwen3-Next-80B-A3B.yaml
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/qwen/qwen3-next.md
