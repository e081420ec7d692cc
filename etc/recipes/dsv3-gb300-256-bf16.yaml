format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 GB300, BF16, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {pp: 4, ep: 64}
runtime:
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: "selective:moe_act"
args: --te-rng-tracker
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_256gpu_gb300_bf16_config
