format: 1
extends: qwen3-235b-h100-256
description: Qwen3 235B-A22B on 256 H100, tensorwise FP8, all-to-all, from a benchmark
runtime: {precision: fp8cs}
args: --fp8-param-gather
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/h100/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_h100_fp8cs_config
