format: 1
extends: dsv3-gb300-64-bf16-fsdp
description: DeepSeek-V3 on 128 GB300, MXFP8, HybridEP, FSDP, from a benchmark
hardware: {gpus: 128}
parallel: {ep: 32, optimizer_instances: 4}
batch: {mbs: 1}
runtime: {precision: mxfp8, cuda_graph: full_iteration}
args: >-
  --outer-dp-sharding-strategy optim --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag
  --moe-expert-rank-capacity-factor 1.5 --moe-paged-stash
  --moe-paged-stash-buffer-size-factor-cuda 1.2 --use-transformer-engine-op-fuser
  --moe-mlp-glu-interleave-size 32 --fp8-output-proj --moe-paged-stash-buffer-size-factor-cpu 1.0
  --fine-grained-offloading-max-inflight-offloads 1 --moe-pad-experts-for-cuda-graph-inference
  --te-rng-tracker
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
notes:
  - Megatron-Bridge's recipe routes in BF16; this one keeps the model's FP32 router.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_128gpu_gb300_fp8mx_hsdp_config
