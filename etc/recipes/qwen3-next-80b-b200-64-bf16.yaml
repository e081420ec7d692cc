format: 1
extends: qwen3-next-80b-gb200-64
description: Qwen3-Next 80B-A3B on 64 B200, BF16, DeepEP, from a benchmark
hardware: {gpu: b200, gpus_per_node: 8}
parallel: {pp: 1, vpp: none, ep: 64, layout: none}
batch: {mbs: 1}
runtime: {dispatcher: deepep, cuda_graph: none, cuda_graph_scopes: none}
args: --moe-hybridep-num-sms= --te-rng-tracker=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/b200/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_b200_bf16_config
