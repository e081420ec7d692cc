format: 1
description: Qwen3 30B-A3B on 8 B200, BF16, HybridEP, from a benchmark
model: qwen3-30b
hardware: {gpu: b200, gpus: 8, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 8
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 4, gbs: 512, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --moe-hybridep-num-sms 32
  --te-rng-tracker --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b200_bf16_config
