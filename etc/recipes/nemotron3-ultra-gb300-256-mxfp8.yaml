format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 GB300, MXFP8, HybridEP, FSDP, for benchmarks
hardware: {gpu: gb300}
parallel: {tp: 1, pp: 1, ep: 64, fsdp: yes}
runtime: {precision: mxfp8, recompute: "selective:moe_act", routing: forced-balance}
published_tflops: 1281
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
