format: 1
extends: nemotron3-super-b200-64-nvfp4
description: Nemotron 3 Super on 64 GB200, BF16, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
runtime: {precision: bf16, cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"}
args: >-
  none --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
  --moe-permute-fusion --use-fused-weighted-squared-relu --attention-backend fused
  --moe-hybridep-num-sms 32 --te-rng-tracker --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/gb200/nemotronh.py#nemotron_3_super_pretrain_64gpu_gb200_bf16_config
