format: 1
description: Mixtral 8x7B
model:
  layers: 32
  hidden: 4096
  heads: 32
  query_groups: 8
  ffn: 14336
  gated_mlp: yes
  experts: 8
  topk: 2
  moe_ffn: 14336
  vocab: 32000
  untied_embeddings: yes
sources:
  - yanring/Megatron-MoE-ModelZoo@e865051:model_configs/benchmarking/Mixtral-8x7B.yaml
  - ai-dynamo/aiconfigurator@a6a03fe1b:src/aiconfigurator/model_configs/MOE_Mixtral8x7B_config.json
  - NVIDIA/Megatron-LM@d98e8a64d:examples/mixtral/train_mixtral_8x7b_distributed.sh
