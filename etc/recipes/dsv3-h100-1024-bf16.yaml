format: 1
description: DeepSeek-V3 on 1024 H100, BF16, HybridEP, from a benchmark
model: dsv3
hardware: {gpu: h100, gpus: 1024, gpus_per_node: 8}
parallel:
  tp: 2
  pp: 8
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et|(tt|)*30mL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 16384, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:mla_up_proj,mlp"
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype bf16 --main-params-dtype fp32
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --grad-reduce-in-bf16 --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --moe-hybridep-num-sms 32
  --enable-experimental --manual-gc --manual-gc-interval 100 --cross-entropy-fusion-impl te
env:
  NVTE_ALLOW_NONDETERMINISTIC_ALGO: 0
notes:
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
  - Megatron-Bridge's recipe overlaps the parameter gather without the gradient reduction, which Megatron-LM refuses; this one overlaps neither.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/h100/deepseek_v3.py#deepseek_v3_pretrain_1024gpu_h100_bf16_config
