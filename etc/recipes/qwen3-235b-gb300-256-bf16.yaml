format: 1
extends: qwen3-235b-gb200-256-mxfp8
description: Qwen3 235B-A22B on 256 GB300, BF16, HybridEP, from a benchmark
hardware: {gpu: gb300}
parallel: {pp: 4, vpp: none}
batch: {mbs: 2}
runtime:
  precision: bf16
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
args: >-
  none --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather
  --ddp-average-in-collective --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion
  --moe-hybridep-num-sms 32 --te-rng-tracker --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb300/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_gb300_bf16_config
