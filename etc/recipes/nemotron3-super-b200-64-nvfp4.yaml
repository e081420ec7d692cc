format: 1
extends: nemotron3-super-b200-64-bf16
description: Nemotron 3 Super on 64 B200, NVFP4, HybridEP, from a benchmark
parallel: {tp: 2}
runtime:
  precision: nvfp4
  cuda_graph: transformer_engine
  cuda_graph_scopes: "mamba,attn,moe_router,moe_preprocess"
  recompute: none
args: >-
  --first-last-layers-bf16 --num-layers-at-start-in-bf16 0 --num-layers-at-end-in-bf16 14
  --moe-router-padding-for-quantization --te-rng-tracker
notes:
  - HybridEP across B200 nodes has failed with topology errors. Megatron-Bridge later moved this recipe to EP 8 with more recomputation.
  - Megatron-Bridge's recipe also sets the precision of some layers from its file te_quant.cfg; give Megatron-LM that file with --te-precision-config-file.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_super_pretrain_64gpu_b200_nvfp4_config
