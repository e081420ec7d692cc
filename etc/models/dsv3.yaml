format: 1
description: DeepSeek-V3
model:
  layers: 61
  mtp_layers: 1
  dense_layers: 3
  hidden: 7168
  heads: 128
  query_groups: mla
  kv_channels: 128
  q_lora_rank: 1536
  kv_lora_rank: 512
  qk_head_dim: 128
  qk_rope_dim: 64
  v_head_dim: 128
  ffn: 18432
  gated_mlp: yes
  linear_bias: no
  experts: 256
  topk: 8
  router_score: sigmoid
  router_groups: 8
  router_group_topk: 4
  moe_ffn: 2048
  shared_expert_ffn: 2048
  vocab: 129280
  untied_embeddings: yes
  total_params: 671B
  active_params: 37B
args: >-
  --normalization RMSNorm --norm-epsilon 1e-6 --qk-layernorm --position-embedding-type rope
  --rotary-base 10000 --rotary-scaling-factor 40 --mscale 1.0 --mscale-all-dim 1.0
  --attention-dropout 0.0 --hidden-dropout 0.0 --make-vocab-size-divisible-by 3232
  --moe-router-dtype fp32 --moe-router-enable-expert-bias --moe-router-bias-update-rate 1e-3
  --moe-router-topk-scaling-factor 2.5 --moe-router-load-balancing-type seq_aux_loss
  --moe-aux-loss-coeff 1e-4 --mtp-loss-scaling-factor 0.1
sources:
  - yanring/Megatron-MoE-ModelZoo@e865051:model_configs/benchmarking/DeepSeek-V3.yaml
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:tests/unit_tests/models/deepseek/test_deepseek_bridges.py
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/deepseek/deepseek-v3.md
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/deepseek-ai/DeepSeek-R1.sh
  - NVIDIA/Megatron-LM@d48bd6be0:examples/moe_recipes/deepseek_v3/gb200/mxfp8_256GPU_TP1PP4EP64.yaml
