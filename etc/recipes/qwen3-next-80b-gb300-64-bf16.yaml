format: 1
extends: qwen3-next-80b-gb200-64
description: Qwen3-Next 80B-A3B on 64 GB300, BF16, all-to-all, from a benchmark
hardware: {gpu: gb300}
batch: {mbs: 4}
notes:
  - Megatron-Bridge's recipe names the HybridEP backend but leaves the dispatcher at all-to-all, which is what runs.
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb300/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_gb300_bf16_config
