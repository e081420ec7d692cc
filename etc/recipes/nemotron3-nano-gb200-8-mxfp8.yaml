format: 1
extends: nemotron3-nano-b200-8-bf16
description: Nemotron 3 Nano on 8 GB200, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
runtime: {precision: mxfp8}
args: >-
  --fp8-param-gather --reuse-grad-buf-for-mxfp8-param-ag --use-transformer-engine-op-fuser
  --moe-mlp-glu-interleave-size 32 --moe-hybridep-num-sms 32
env:
  CUDNNFE_CLUSTER_OVERLAP_MARGIN: 8
notes:
  - Megatron-Bridge's recipe also runs attention in FP8, for which Megatron-LM has no flag.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb200/nemotronh.py#nemotron_3_nano_pretrain_8gpu_gb200_fp8mx_config
