format: 1
description: Kimi K2 on 256 GB200, BF16, HybridEP, from a benchmark
model: kimi-k2
hardware: {gpu: gb200, gpus: 256, gpus_per_node: 4}
parallel:
  tp: 1
  pp: 4
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et*4|(t*4|)*14tL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 2048, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "moe_router,moe_preprocess"
  recompute: "selective:mla_up_proj"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --optimizer muon --grad-reduce-in-bf16 --overlap-grad-reduce --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --moe-hybridep-num-sms 32
  --te-rng-tracker --muon-nesterov --enable-experimental --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/gb200/kimi_k2.py#kimi_k2_pretrain_256gpu_gb200_bf16_config
