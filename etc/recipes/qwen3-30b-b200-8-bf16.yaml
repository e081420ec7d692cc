format: 1
description: Qwen3 30B-A3B on 8 B200, BF16, HybridEP, for benchmarks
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
batch: {mbs: 4, gbs: 512, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: none
  offload: none
  routing: forced-balance
  deterministic: no
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_30b_a3b_pretrain_8gpu_b200_bf16_config
