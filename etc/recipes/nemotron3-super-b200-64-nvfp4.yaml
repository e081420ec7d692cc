format: 1
extends: nemotron3-super-b200-64-bf16
description: Nemotron 3 Super on 64 B200, NVFP4, HybridEP, for benchmarks
parallel: {tp: 2}
runtime:
  precision: nvfp4
  cuda_graph: transformer_engine
  cuda_graph_scopes: "mamba,attn,moe_router,moe_preprocess"
  recompute: none
notes:
  - HybridEP across B200 nodes has failed with topology errors. Megatron-Bridge later moved this recipe to EP 8 with more recomputation.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_super_pretrain_64gpu_b200_nvfp4_config
