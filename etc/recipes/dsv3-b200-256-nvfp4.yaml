format: 1
extends: dsv3-b200-256-bf16
description: DeepSeek-V3 on 256 B200, NVFP4, DeepEP, from a benchmark
parallel: {pp: 8, ep: 32}
runtime:
  precision: nvfp4
  dispatcher: deepep
  ep_overlap: yes
  recompute: "selective:mla_up_proj,layernorm,moe_act"
args: --delay-wgrad-compute --moe-hybridep-num-sms=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/b200/deepseek_v3.py#deepseek_v3_pretrain_256gpu_b200_nvfp4_config
