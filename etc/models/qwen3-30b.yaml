format: 1
description: Qwen3 30B-A3B
model:
  layers: 48
  hidden: 2048
  heads: 32
  query_groups: 4
  kv_channels: 128
  ffn: 6144
  gated_mlp: yes
  linear_bias: no
  experts: 128
  topk: 8
  router_score: softmax
  moe_ffn: 768
  vocab: 151936
  untied_embeddings: yes
  total_params: 30B
  active_params: 3B
args: >-
  --normalization RMSNorm --norm-epsilon 1e-6 --qk-layernorm --position-embedding-type rope
  --rotary-base 1000000 --attention-dropout 0.0 --hidden-dropout 0.0
  --make-vocab-size-divisible-by 1187 --moe-router-dtype fp32
  --moe-router-load-balancing-type aux_loss --moe-aux-loss-coeff 1e-3
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/Qwen/Qwen3-30B-A3B.sh
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:tests/unit_tests/models/qwen/test_qwen3_moe_bridge.py
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/qwen/qwen3-moe.md
