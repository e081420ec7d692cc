format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 GB200, MXFP8, HybridEP, FSDP, from a benchmark
parallel: {tp: 2, pp: 1, ep: 64, fsdp: yes, optimizer_instances: 4}
runtime: {precision: mxfp8, recompute: "selective:moe_act"}
args: >-
  --grad-reduce-in-bf16 --data-parallel-sharding-strategy optim_grads_params
  --outer-dp-sharding-strategy optim --megatron-fsdp-main-grads-dtype bf16 --fp8-param-gather
  --reuse-grad-buf-for-mxfp8-param-ag --megatron-fsdp-grad-comm-dtype bf16
  --init-model-with-meta-device --moe-router-padding-for-quantization
  --no-gradient-accumulation-fusion --moe-hybridep-num-sms 32 --use-precision-aware-optimizer=
  --moe-flex-dispatcher-num-sms= --moe-hybridep-pad-uneven-dispatch-inputs=
env:
  PYTORCH_CUDA_ALLOC_CONF: "expandable_segments:True,graph_capture_record_stream_reuse:True"
published_tflops: 923
published_routing: forced-balance
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb200/nemotronh.py#nemotron_3_ultra_pretrain_256gpu_gb200_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
