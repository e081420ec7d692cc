format: 1
description: Nemotron 3 Super
# Training makes two passes over one shared MTP layer.
model:
  layers: 88
  mtp_layers: 2
  hidden: 4096
  heads: 32
  query_groups: 2
  kv_channels: 128
  ffn: 2688
  gated_mlp: no
  linear_bias: no
  experts: 512
  topk: 22
  router_score: sigmoid
  moe_ffn: 2688
  moe_latent: 1024
  shared_expert_ffn: 5376
  hybrid_pattern: "MEMEMEM*EMEMEMEM*EMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEMEM*EMEMEMEM*EMEMEMEME"
  mamba_heads: 128
  mamba_groups: 8
  mamba_head_dim: 64
  mamba_state_dim: 128
  vocab: 131072
  untied_embeddings: yes
  total_params: 120B
  active_params: 12B
args: >-
  --normalization RMSNorm --position-embedding-type none --squared-relu --attention-dropout 0.0
  --hidden-dropout 0.0 --init-method-std 0.014 --moe-router-dtype fp32
  --moe-router-enable-expert-bias --moe-router-topk-scaling-factor 5.0
  --moe-router-load-balancing-type seq_aux_loss --moe-aux-loss-coeff 1e-4
  --mtp-hybrid-override-pattern *E --mtp-use-repeated-layer --mtp-loss-scaling-factor 0.3
sources:
  - NVIDIA/Megatron-LM@d98e8a64d:examples/post_training/modelopt/conf/nvidia/NVIDIA-Nemotron-3-Super-120B-A12B-BF16.sh
  - ai-dynamo/aiconfigurator@fd6fac7af:src/aiconfigurator/model_configs/nvidia--NVIDIA-Nemotron-3-Super-120B-NVFP4-FP8KV_config.json
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_super.py
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/models/nemotron/nemotron3-super.md
  - NVIDIA/Megatron-LM@d98e8a64d:megatron/core/transformer/transformer_config.py
