format: 1
description: Nemotron 3 Ultra on 256 GB200, BF16, HybridEP, for training
model: nemotron3-ultra
hardware: {gpu: gb200, gpus: 256, gpus_per_node: 4}
parallel:
  tp: 4
  pp: 4
  vpp: none
  cp: 1
  ep: 16
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 256, seq: 8192}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:core_attn,layernorm"
  offload: fused_group_mlp
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --min-offloaded-tensor-size 350000000 --use-precision-aware-optimizer
  --cross-entropy-fusion-impl native --overlap-grad-reduce --overlap-param-gather
  --ddp-num-buckets 48 --high-priority-stream-groups ep --moe-grouped-gemm --moe-permute-fusion
  --moe-router-fusion --use-fused-weighted-squared-relu --use-transformer-engine-op-fuser
  --fine-grained-offloading-max-inflight-offloads 1 --attention-backend fused
  --moe-flex-dispatcher-num-sms 32 --moe-hybridep-pad-uneven-dispatch-inputs --manual-gc
  --manual-gc-interval 100
notes:
  - This is the HybridEP revision. Later Megatron-Bridge code selects NCCL EP; see nemotron3-ultra-gb200-256-bf16-ncclep.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/recipes/nemotronh/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_config
  - NVIDIA-NeMo/Megatron-Bridge@e16869002:src/megatron/bridge/recipes/nemotronh/gb200/nemotron_3_ultra.py#nemotron_3_ultra_pretrain_256gpu_gb200_bf16_ep16_config
  - NVIDIA-NeMo/Megatron-Bridge@addfc1d22:src/megatron/bridge/recipes/nemotronh/h100/nemotron_3_ultra.py
