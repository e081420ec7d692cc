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
  linear_bias: no
  experts: 512
  topk: 10
  router_score: softmax
  moe_ffn: 512
  shared_expert_ffn: 512
  vocab: 151936
  untied_embeddings: yes
  total_params: 80B
  active_params: 3B
args: >-
  --normalization RMSNorm --norm-epsilon 1e-6 --apply-layernorm-1p --qk-layernorm
  --attention-output-gate --position-embedding-type rope --rotary-base 10000000
  --rotary-percent 0.25 --experimental-attention-variant gated_delta_net --linear-attention-freq 4
  --linear-conv-kernel-dim 4 --linear-key-head-dim 128 --linear-value-head-dim 128
  --linear-num-key-heads 16 --linear-num-value-heads 32 --attention-dropout 0.0
  --hidden-dropout 0.0 --make-vocab-size-divisible-by 1187 --moe-shared-expert-gate
  --moe-router-dtype fp32 --moe-router-load-balancing-type global_aux_loss
  --moe-aux-loss-coeff 1e-3 --mtp-loss-scaling-factor 0.1
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:tests/unit_tests/models/qwen/test_qwen3_next_bridge.py
  - yanring/Megatron-MoE-ModelZoo@e865051:model_configs/benchmarking/Qwen3-Next-80B-A3B.yaml
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/qwen/qwen3-next.md
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/models/qwen/qwen3_next_bridge.py
