format: 1
extends: dsv3-h100-1024-bf16
description: DeepSeek-V3 on 1024 H100, blockwise FP8, HybridEP, from a benchmark
parallel: {layout: "Et*4|(t*4|)*14tmL"}
runtime: {precision: fp8block}
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
  - Megatron-Bridge's recipe overlaps the parameter gather without the gradient reduction, which Megatron-LM refuses; this one overlaps neither.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/h100/deepseek_v3.py#deepseek_v3_pretrain_1024gpu_h100_fp8sc_config
