format: 1
description: Kimi K2
model:
  layers: 61
  dense_layers: 1
  hidden: 7168
  heads: 64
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
  experts: 384
  topk: 8
  router_score: sigmoid
  moe_ffn: 2048
  shared_expert_ffn: 2048
  vocab: 163840
  untied_embeddings: yes
  total_params: 1T
args: >-
  --normalization RMSNorm --qk-layernorm --position-embedding-type rope --rotary-base 50000
  --rotary-scaling-factor 32 --mscale 1.0 --mscale-all-dim 1.0 --attention-dropout 0.0
  --hidden-dropout 0.0 --make-vocab-size-divisible-by 1280 --moe-router-dtype fp32
  --moe-router-enable-expert-bias --moe-router-bias-update-rate 1e-3
  --moe-router-topk-scaling-factor 2.827 --moe-router-load-balancing-type seq_aux_loss
  --moe-aux-loss-coeff 1e-3
notes:
  - The sources of kimi-k2 state neither the norm's epsilon nor YaRN's betas, so Megatron-LM's defaults apply. Compare them with config.json before loading published weights.
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/moonshotai/Kimi-K2-Instruct.sh
  - ai-dynamo/aiconfigurator@9beebd8b4:src/aiconfigurator/model_configs/moonshotai--Kimi-K2-Instruct_config.json
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/kimi/h100/kimi_k2.py
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/models/kimi/kimi_bridge.py
