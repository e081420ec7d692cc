format: 1
extends: nemotron3-super-b200-64-nvfp4
description: Nemotron 3 Super on 64 GB300, NVFP4, HybridEP, from a benchmark
hardware: {gpu: gb300, gpus_per_node: 4}
parallel: {tp: 1}
runtime: {cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"}
published_tflops: 864
published_routing: forced-balance
notes:
  - Megatron-Bridge's recipe also sets the precision of some layers from its file te_quant.cfg; give Megatron-LM that file with --te-precision-config-file.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_super_pretrain_64gpu_gb300_nvfp4_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
