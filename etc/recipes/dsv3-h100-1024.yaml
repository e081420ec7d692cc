format: 1
description: DeepSeek-V3 on 1024 H100, blockwise FP8, DeepEP, from a benchmark
model: dsv3
hardware: {gpu: h100, gpus: 1024, gpus_per_node: 8}
parallel:
  tp: 2
  pp: 8
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et*3|(tt|)*29m|L"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 8192, seq: 4096}
runtime:
  precision: fp8block
  dispatcher: deepep
  ep_overlap: yes
  recompute: "selective:mla_up_proj,mlp"
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype fp32 --main-params-dtype fp32
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --fp8-param-gather --delay-wgrad-compute
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --moe-router-padding-for-quantization
  --enable-experimental --no-create-attention-mask-in-dataloader --manual-gc --manual-gc-interval 10
  --fp8-format e4m3 --cross-entropy-fusion-impl te
env:
  NVTE_ALLOW_NONDETERMINISTIC_ALGO: 0
published_tflops: "~370"
published_routing: forced-balance
notes:
  - Follows the playbook. Megatron-Bridge's code uses HybridEP, GBS 16384 and no overlap instead; see dsv3-h100-1024-fp8block.
  - The playbook gives no environment, so it is derived or follows Megatron-Bridge's recipes for this model.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_h100_1024
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/h100/deepseek_v3.py
  - NVIDIA/Megatron-LM@d48bd6be0:examples/moe_recipes/deepseek_v3/h100/fp8_1024GPU_TP2PP8EP64.yaml
