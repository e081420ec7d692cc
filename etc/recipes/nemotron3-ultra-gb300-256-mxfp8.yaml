format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 GB300, MXFP8, HybridEP, FSDP, from a benchmark
hardware: {gpu: gb300}
parallel: {tp: 1, pp: 1, ep: 64, fsdp: yes, optimizer_instances: 4}
runtime: {precision: mxfp8, recompute: "selective:moe_act"}
args: >-
  none --min-offloaded-tensor-size 500000000 --grad-reduce-in-bf16
  --data-parallel-sharding-strategy optim_grads_params --outer-dp-sharding-strategy optim
  --megatron-fsdp-main-grads-dtype bf16 --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
  --cross-entropy-fusion-impl native --overlap-grad-reduce --overlap-param-gather
  --ddp-num-buckets 48 --high-priority-stream-groups ep --megatron-fsdp-grad-comm-dtype bf16
  --init-model-with-meta-device --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion
  --use-fused-weighted-squared-relu --use-transformer-engine-op-fuser
  --moe-router-padding-for-quantization --attention-backend fused --no-gradient-accumulation-fusion
  --moe-hybridep-num-sms 32 --manual-gc --manual-gc-interval 100
published_tflops: 1281
published_routing: forced-balance
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb300/nemotronh.py#nemotron_3_ultra_pretrain_256gpu_gb300_fp8mx_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:docs/performance-summary.md
