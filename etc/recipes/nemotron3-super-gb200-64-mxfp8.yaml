format: 1
extends: nemotron3-super-b200-64-nvfp4
description: Nemotron 3 Super on 64 GB200, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
runtime: {precision: mxfp8, cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --use-transformer-engine-op-fuser
  --moe-mlp-glu-interleave-size 32 --first-last-layers-bf16= --num-layers-at-start-in-bf16=
  --num-layers-at-end-in-bf16=
env:
  CUDNNFE_CLUSTER_OVERLAP_MARGIN: 8
published_tflops: 600
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb200/nemotronh.py#nemotron_3_super_pretrain_64gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
