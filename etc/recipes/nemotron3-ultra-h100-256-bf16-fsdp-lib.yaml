format: 1
extends: nemotron3-ultra-256
description: Nemotron 3 Ultra on 256 H100, BF16, all-to-all, FSDP, for training
hardware: {gpu: h100, gpus_per_node: 8}
parallel: {pp: 1, ep: 64, fsdp: yes}
batch: {gbs: 512}
runtime: {dispatcher: alltoall, recompute: "full:block:108", offload: none}
args: >-
  none --use-precision-aware-optimizer --main-grads-dtype fp32 --main-params-dtype fp32
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --data-parallel-sharding-strategy optim_grads_params
  --outer-dp-sharding-strategy no_shard --megatron-fsdp-main-grads-dtype fp32
  --cross-entropy-fusion-impl native --overlap-grad-reduce --overlap-param-gather
  --high-priority-stream-groups ep --megatron-fsdp-grad-comm-dtype fp32
  --megatron-fsdp-enable-fine-grained-param-gather --suggested-communication-unit-size 1
  --init-model-with-meta-device --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion
  --use-fused-weighted-squared-relu --mlp-chunks-for-training 64 --attention-backend fused
  --manual-gc --manual-gc-interval 100
env:
  NCCL_BUFFSIZE: 262144
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@addfc1d22:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_256gpu_h100_bf16_fsdp_config
