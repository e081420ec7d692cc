format: 1
extends: gpt-oss-120b-gb200-64-bf16
description: GPT-OSS 120B on 64 GB300, BF16, all-to-all, from a benchmark
hardware: {gpu: gb300}
runtime:
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: none
args: --te-rng-tracker --delay-wgrad-compute=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/gb300/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_gb300_bf16_config
