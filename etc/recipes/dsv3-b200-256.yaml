format: 1
extends: dsv3-h100-1024
description: DeepSeek-V3 on 256 B200, MXFP8, DeepEP, from a benchmark
hardware: {gpu: b200, gpus: 256}
parallel: {tp: 1, ep: 32, layout: "Et*4|(tttt|)*14tmL"}
runtime: {precision: mxfp8}
args: >-
  --reuse-grad-buf-for-mxfp8-param-ag --overlap-grad-reduce --overlap-param-gather
  --moe-deepep-num-sms 24
published_tflops: "~800"
published_routing: forced-balance
notes:
  - Follows the playbook, with layout and recomputation from the Model Zoo. Megatron-Bridge's code uses GBS 4096 and scoped graphs; see dsv3-b200-256-mxfp8.
  - The playbook gives no environment, so it is derived or follows Megatron-Bridge's recipes for this model.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_b200_256_fp8mx
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b200/deepseek_v3.py
  - yanring/Megatron-MoE-ModelZoo@e865051:best_practice/deepseek-v3/run_deepseek_v3_b200.sh
  - NVIDIA/Megatron-LM@d48bd6be0:examples/moe_recipes/deepseek_v3/b200/mxfp8_256GPU_TP1PP8EP32.yaml
