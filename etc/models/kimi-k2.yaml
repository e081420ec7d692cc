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
  experts: 384
  topk: 8
  moe_ffn: 2048
  shared_expert_ffn: 2048
  vocab: 163840
  untied_embeddings: yes
  total_params: 1T
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/moonshotai/Kimi-K2-Instruct.sh
  - ai-dynamo/aiconfigurator@9beebd8b4:src/aiconfigurator/model_configs/moonshotai--Kimi-K2-Instruct_config.json
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/kimi/h100/kimi_k2.py
