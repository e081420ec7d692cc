format: 1
extends: nemotron3-super-b200-64-mxfp8
description: Nemotron 3 Super on 64 GB300, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
runtime:
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"
  recompute: none
args: --use-transformer-engine-op-fuser --moe-mlp-glu-interleave-size 32 --te-rng-tracker
env:
  CUDNNFE_CLUSTER_OVERLAP_MARGIN: 8
published_tflops: 831
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_super_pretrain_64gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
