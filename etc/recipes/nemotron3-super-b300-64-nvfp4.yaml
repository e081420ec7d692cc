format: 1
extends: nemotron3-super-b300-64-bf16
description: Nemotron 3 Super on 64 B300, NVFP4, HybridEP, from a benchmark
runtime: {precision: nvfp4}
args: >-
  --first-last-layers-bf16 --num-layers-at-start-in-bf16 0 --num-layers-at-end-in-bf16 14
  --moe-router-padding-for-quantization
notes:
  - Megatron-Bridge's recipe also sets the precision of some layers from its file te_quant.cfg; give Megatron-LM that file with --te-precision-config-file.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/b300/nemotronh.py#nemotron_3_super_pretrain_64gpu_b300_nvfp4_config
