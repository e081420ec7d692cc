format: 1
description: DeepSeek-V3 on 1024 H100, BF16, HybridEP, for training
model: dsv3
hardware: {gpu: h100, gpus: 1024, gpus_per_node: 8}
parallel:
  tp: 2
  pp: 16
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et*4|(t*4|)*14tmL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 4096, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype bf16 --main-params-dtype fp32
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --grad-reduce-in-bf16 --overlap-grad-reduce
  --overlap-param-gather --ddp-average-in-collective --moe-grouped-gemm --moe-permute-fusion
  --no-rope-fusion --moe-hybridep-num-sms 16 --manual-gc --manual-gc-interval 5
  --cross-entropy-fusion-impl te
env:
  NUM_OF_TOKENS_PER_CHUNK_COMBINE_API: null
notes:
  - The source leaves CUDA_DEVICE_MAX_CONNECTIONS unset, which Megatron-LM refuses with TP on H100, so the derived 1 applies.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/deepseek/deepseek_v3.py#deepseek_v3_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/deepseek/h100/deepseek_v3.py#deepseek_v3_pretrain_1024gpu_h100_bf16_config
