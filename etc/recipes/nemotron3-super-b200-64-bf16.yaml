format: 1
description: Nemotron 3 Super on 64 B200, BF16, HybridEP, from a benchmark
model: nemotron3-super
hardware: {gpu: b200, gpus: 64, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 1
  vpp: none
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 512, seq: 8192}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:moe_act,moe,layernorm,core_attn"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --moe-grouped-gemm
  --moe-permute-fusion --use-fused-weighted-squared-relu --attention-backend fused
  --moe-hybridep-num-sms 32 --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
notes:
  - HybridEP across B200 nodes has failed with topology errors. Megatron-Bridge later moved this recipe to EP 8 with more recomputation.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b200/nemotronh.py#nemotron_3_super_pretrain_64gpu_b200_bf16_config
