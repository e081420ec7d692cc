format: 1
description: Qwen3 235B-A22B on 128 GB200, BF16, HybridEP, from a benchmark
model: qwen3-235b
hardware: {gpu: gb200, gpus: 128, gpus_per_node: 4}
parallel:
  tp: 1
  pp: 4
  vpp: unspecified
  cp: 1
  ep: 32
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: yes
  loss_in_split: yes
  fsdp: no
  distributed_optimizer: unspecified
batch: {mbs: 1, gbs: 1024, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  routing: natural
  deterministic: no
args: --moe-grouped-gemm --moe-permute-fusion
notes:
  - The source allows TP 1 or 2 and EP 32 to 64; this recipe starts at TP 1, EP 32.
  - VPP is unspecified. The playbook's throughput was measured with VPP 12, so it is not attached here.
  - The playbook gives no environment, so all of it is derived.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
  - No source gives this row's optimizer, overlaps or fusions. Grouped GEMM and the fused permutation are what Megatron-Bridge gives every Qwen3 model.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#qwen3_235b_gb200_128
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/SKILL.md
