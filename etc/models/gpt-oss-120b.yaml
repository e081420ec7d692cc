format: 1
description: GPT-OSS 120B
model:
  layers: 36
  hidden: 2880
  heads: 64
  query_groups: 8
  kv_channels: 64
  ffn: 2880
  gated_mlp: yes
  linear_bias: yes
  experts: 128
  topk: 4
  moe_ffn: 2880
  vocab: 201088
  untied_embeddings: yes
  total_params: 120B
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/openai/gpt-oss-120b.sh
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/gpt_oss/gpt-oss.md
