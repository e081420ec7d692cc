format: 1
extends: qwen3-235b-h100-256
description: Qwen3 235B-A22B on 256 B200, BF16, all-to-all, from a benchmark
hardware: {gpu: b200}
parallel: {tp: 1, ep: 8}
runtime: {ep_overlap: no}
args: --delay-wgrad-compute=
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_b200_bf16_config
