format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 B200, MXFP8, DeepEP, from a benchmark
parallel: {pp: 8, ep: 32}
runtime:
  precision: mxfp8
  dispatcher: deepep
  ep_overlap: yes
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: "selective:mla_up_proj,mlp"
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --delay-wgrad-compute --te-rng-tracker
  --moe-hybridep-num-sms=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b200/deepseek_v3.py#deepseek_v3_pretrain_256gpu_b200_fp8mx_config
