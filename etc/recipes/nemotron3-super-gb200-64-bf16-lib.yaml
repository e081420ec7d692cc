format: 1
extends: nemotron3-super-b200-64-nvfp4
description: Nemotron 3 Super on 64 GB200, BF16, HybridEP, for training
hardware: {gpu: gb200, gpus_per_node: 4}
runtime:
  precision: bf16
  cuda_graph_scopes: "attn,mamba,moe_router,moe_preprocess"
args: >-
  none --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
  --moe-permute-fusion --use-fused-weighted-squared-relu --attention-backend fused
  --moe-flex-dispatcher-num-sms 32 --cross-entropy-fusion-impl te
notes:
  - In Megatron-Bridge a benchmark hides this recipe's function. The one that stands in for it stops after 100 steps and has the precision-aware optimizer, so give --train-iters and the schedule in args.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/nemotron_3_super.py#nemotron_3_super_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_super.py#nemotron_3_super_pretrain_64gpu_gb200_bf16_config
