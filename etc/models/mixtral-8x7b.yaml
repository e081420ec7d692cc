format: 1
description: Mixtral 8x7B
model:
  layers: 32
  hidden: 4096
  heads: 32
  query_groups: 8
  ffn: 14336
  gated_mlp: yes
  linear_bias: no
  experts: 8
  topk: 2
  router_score: softmax
  moe_ffn: 14336
  vocab: 32000
  untied_embeddings: yes
args: >-
  --normalization RMSNorm --position-embedding-type rope --rotary-base 1000000
  --attention-dropout 0.0 --hidden-dropout 0.0 --init-method-std 0.008
  --moe-router-load-balancing-type aux_loss --moe-aux-loss-coeff 1e-2
sources:
  - yanring/Megatron-MoE-ModelZoo@e865051:model_configs/benchmarking/Mixtral-8x7B.yaml
  - ai-dynamo/aiconfigurator@a6a03fe1b:src/aiconfigurator/model_configs/MOE_Mixtral8x7B_config.json
  - NVIDIA/Megatron-LM@d98e8a64d:examples/mixtral/train_mixtral_8x7b_distributed.sh
