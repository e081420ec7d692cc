format: 1
description: Kimi K2 on 1024 H100, BF16, all-to-all, from a benchmark
model: kimi-k2
hardware: {gpu: h100, gpus: 1024, gpus_per_node: 8}
parallel:
  tp: 8
  pp: 16
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et|(tt|)*30L"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 8192, seq: 4096}
runtime:
  precision: bf16
  dispatcher: alltoall
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:mla_up_proj,mlp"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --optimizer muon --grad-reduce-in-bf16 --overlap-grad-reduce --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --muon-nesterov --enable-experimental
  --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
env:
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/kimi/h100/kimi_k2.py#kimi_k2_pretrain_1024gpu_h100_bf16_config
