format: 1
description: DeepSeek-V3 on 256 GB300, MXFP8, HybridEP, for benchmarks
model: dsv3
hardware: {gpu: gb300, gpus: 256, gpus_per_node: 4}
parallel:
  tp: 1
  pp: 4
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et*4|(t*4|)*14tmL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
batch: {mbs: 1, gbs: 8192, seq: 4096}
runtime:
  precision: mxfp8
  dispatcher: hybridep
  ep_overlap: yes
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  routing: forced-balance
  deterministic: no
published_tflops: "~1200"
notes:
  - Follows the playbook. Megatron-Bridge's code uses PP 2, VPP 8, EP 32 and GBS 4096 instead; see dsv3-gb300-256-mxfp8.
  - The playbook gives no environment, so all of it is derived.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_gb300_256
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py
