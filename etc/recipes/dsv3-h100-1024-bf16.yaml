format: 1
description: DeepSeek-V3 on 1024 H100, BF16, HybridEP, for benchmarks
model: dsv3
hardware: {gpu: h100, gpus: 1024, gpus_per_node: 8}
parallel:
  tp: 2
  pp: 8
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et|(tt|)*30mL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
batch: {mbs: 1, gbs: 16384, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:mla_up_proj,mlp"
  offload: none
  routing: forced-balance
  deterministic: no
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/h100/deepseek_v3.py#deepseek_v3_pretrain_1024gpu_h100_bf16_config
