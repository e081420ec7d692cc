format: 1
description: Nemotron 3 Nano
model:
  layers: 52
  hidden: 2688
  heads: 32
  query_groups: 2
  kv_channels: 128
  ffn: 1856
  gated_mlp: no
  linear_bias: no
  experts: 128
  topk: 6
  router_score: sigmoid
  moe_ffn: 1856
  shared_expert_ffn: 3712
  hybrid_pattern: "MEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEM*EMEMEMEM*EMEMEMEME"
  mamba_heads: 64
  mamba_groups: 8
  mamba_head_dim: 64
  mamba_state_dim: 128
  vocab: 131072
  untied_embeddings: yes
  total_params: 30B
  active_params: 3.5B
args: >-
  --normalization RMSNorm --position-embedding-type none --squared-relu --attention-dropout 0.0
  --hidden-dropout 0.0 --init-method-std 0.0173 --moe-router-dtype fp32
  --moe-router-enable-expert-bias --moe-router-topk-scaling-factor 2.5
  --moe-router-load-balancing-type seq_aux_loss --moe-aux-loss-coeff 1e-4
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_nano.py
  - ai-dynamo/aiconfigurator@5a7a2f868:src/aiconfigurator/model_configs/nvidia--NVIDIA-Nemotron-3-Nano-30B-A3B-BF16_config.json
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/nemotron/nemotron3-nano.md
  - NVIDIA/Megatron-LM@d98e8a64d:megatron/core/transformer/transformer_config.py
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/nvidia/NVIDIA-Nemotron-3-Nano-30B-A3B-BF16.sh
