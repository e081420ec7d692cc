format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 GB200, MXFP8, HybridEP, FSDP, for benchmarks
parallel: {tp: 2, pp: 1, ep: 64, fsdp: yes}
runtime: {precision: mxfp8, recompute: "selective:moe_act", routing: forced-balance}
env:
  PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True,graph_capture_record_stream_reuse:True"
published_tflops: 923
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb200/nemotronh.py#nemotron_3_ultra_pretrain_256gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
