format: 1
extends: dsv3-b200-256
description: DeepSeek-V3 on 256 GB200, MXFP8, HybridEP, from a benchmark
hardware: {gpu: gb200, gpus_per_node: 4}
parallel: {pp: 4, ep: 64}
runtime:
  dispatcher: hybridep
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: "selective:mlp"
args: --moe-hybridep-num-sms 32 --te-rng-tracker --cuda-graph-warmup-steps 1 --moe-deepep-num-sms=
env:
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
published_tflops: "~1100"
published_routing: forced-balance
notes:
  - Follows the playbook, with layout and recomputation from the Model Zoo. Megatron-Bridge's code uses GBS 4096 and full-iteration graphs; see dsv3-gb200-256-mxfp8.
  - The playbook gives no environment, so it is derived or follows Megatron-Bridge's recipes for this model.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
  - Both sources of this shape also offload optimizer state, with flags that no release has. Megatron-LM's saves activation memory with recompute=selective:mla_up_proj and offload=expert_fc1; try those if the job does not fit.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_gb200_256
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb200/deepseek_v3.py
  - yanring/Megatron-MoE-ModelZoo@e865051:best_practice/deepseek-v3/run_deepseek_v3_gb200.sh
  - NVIDIA/Megatron-LM@d48bd6be0:examples/moe_recipes/deepseek_v3/gb200/mxfp8_256GPU_TP1PP4EP64.yaml
