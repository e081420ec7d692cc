format: 1
extends: dsv3-h100-1024-bf16
description: DeepSeek-V3 on 64 GB300, BF16, HybridEP, FSDP, from a benchmark
hardware: {gpu: gb300, gpus: 64, gpus_per_node: 4}
parallel: {tp: 1, pp: 1, vpp: none, layout: none, fsdp: yes}
batch: {mbs: 2, gbs: 256}
runtime: {recompute: "selective:layernorm,mla_up_proj,moe_act", offload: "core_attn,attn_proj"}
args: >-
  --data-parallel-sharding-strategy optim_grads_params --overlap-grad-reduce --overlap-param-gather
  --init-model-with-meta-device --ddp-average-in-collective=
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py#deepseek_v3_pretrain_64gpu_gb300_bf16_fsdp_config
