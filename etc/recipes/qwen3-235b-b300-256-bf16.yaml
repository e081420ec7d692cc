format: 1
extends: qwen3-235b-b200-256-bf16
description: Qwen3 235B-A22B on 256 B300, BF16, HybridEP, from a benchmark
hardware: {gpu: b300}
parallel: {vpp: none}
batch: {mbs: 2}
runtime: {dispatcher: hybridep}
args: --moe-hybridep-num-sms 32
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b300/qwen3_moe.py#qwen3_235b_a22b_pretrain_256gpu_b300_bf16_config
