format: 1
description: Qwen3 30B-A3B on 16 H100, BF16, HybridEP, from a benchmark
model: qwen3-30b
hardware: {gpu: h100, gpus: 16, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 16
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 1024, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: yes
  cuda_graph: transformer_engine
  cuda_graph_scopes: "moe_router,moe_preprocess"
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype fp32 --main-params-dtype fp32
  --exp-avg-dtype fp32 --exp-avg-sq-dtype fp32 --grad-reduce-in-bf16 --overlap-grad-reduce
  --overlap-param-gather --ddp-average-in-collective --moe-grouped-gemm --moe-permute-fusion
  --moe-router-fusion --moe-hybridep-num-sms 32 --moe-permute-fusion-into-hybridep --te-rng-tracker
  --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
env:
  NUM_OF_TOKENS_PER_CHUNK_COMBINE_API: 64
  NVTE_BWD_LAYERNORM_SM_MARGIN: 10
  NVTE_FWD_LAYERNORM_SM_MARGIN: 10
published_tflops: 299.352
published_routing: forced-balance
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_30b_a3b_pretrain_16gpu_h100_bf16_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#qwen3_30b_h100_16
