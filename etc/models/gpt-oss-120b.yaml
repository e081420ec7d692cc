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
  router_score: softmax
  moe_ffn: 2880
  vocab: 201088
  untied_embeddings: yes
  total_params: 120B
args: >-
  --normalization RMSNorm --quick-geglu --glu-linear-offset 1.0 --activation-func-clamp-value 7.0
  --softmax-type learnable --window-size 127,0 --window-attn-skip-freq 2
  --position-embedding-type yarn --rotary-base 150000 --rotary-scaling-factor 32
  --yarn-original-max-position-embeddings 4096 --yarn-beta-fast 32 --yarn-beta-slow 1
  --no-yarn-correction-range-round-to-int --attention-dropout 0.0 --hidden-dropout 0.0
  --no-bias-dropout-fusion --padded-vocab-size 201088 --moe-router-dtype fp32
  --moe-router-load-balancing-type none
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/openai/gpt-oss-120b.sh
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/gpt_oss/gpt-oss.md
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/models/gpt_oss/gpt_oss_bridge.py
