format: 1
description: GPT-OSS 120B on 64 B300, BF16, HybridEP, from a benchmark
model: gpt-oss-120b
hardware: {gpu: b300, gpus: 64, gpus_per_node: 8}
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
batch: {mbs: 4, gbs: 1280, seq: 4096}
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
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
  --moe-permute-fusion --moe-router-fusion --moe-hybridep-num-sms 32 --te-rng-tracker --manual-gc
  --manual-gc-interval 100 --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/gpt_oss/b300/gpt_oss.py#gpt_oss_120b_pretrain_64gpu_b300_bf16_config
