format: 1
extends: dsv3-b200-256
description: DeepSeek-V3 on 256 GB200, MXFP8, HybridEP, for benchmarks
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {pp: 4, ep: 64}
runtime:
  dispatcher: hybridep
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: "selective:mlp"
published_tflops: "~1100"
notes:
  - Follows the playbook, with layout and recomputation from the Model Zoo. Megatron-Bridge's code uses GBS 4096 and full-iteration graphs; see dsv3-gb200-256-mxfp8.
  - The playbook gives no environment, so all of it is derived.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_gb200_256
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb200/deepseek_v3.py
  - yanring/Megatron-MoE-ModelZoo@e865051:best_practice/deepseek-v3/run_deepseek_v3_gb200.sh
