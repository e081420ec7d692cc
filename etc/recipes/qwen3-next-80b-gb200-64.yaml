format: 1
description: Qwen3-Next 80B-A3B on 64 GB200, BF16, all-to-all, from a benchmark
model: qwen3-next-80b
hardware: {gpu: gb200, gpus: 64, gpus_per_node: 4}
parallel:
  tp: 1
  pp: 2
  cp: 1
  ep: 32
  etp: 1
  sp: auto
  layout: "Et*4|(t*7|)*5t*8|tmL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 2, gbs: 1024, seq: 4096}
runtime:
  precision: bf16
  dispatcher: alltoall
  ep_overlap: no
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  recompute: none
  offload: none
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --grad-reduce-in-bf16 --overlap-grad-reduce --overlap-param-gather --ddp-average-in-collective
  --moe-grouped-gemm --moe-permute-fusion --moe-router-fusion --te-rng-tracker --manual-gc
  --manual-gc-interval 100 --cross-entropy-fusion-impl te
env:
  NVTE_BWD_LAYERNORM_SM_MARGIN: 20
  NVTE_FWD_LAYERNORM_SM_MARGIN: 20
notes:
  - Megatron-Bridge's recipe names the HybridEP backend but leaves the dispatcher at all-to-all, which is what runs.
  - The playbook's ~330 TFLOPS are for HybridEP and forced routing, so they are not attached here. For that run, set dispatcher=hybridep,routing=forced-balance.
  - Megatron-Bridge's recipe also overlaps the parameter gather with the optimizer step, which Megatron-LM allows only with --ckpt-format torch.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/qwen/gb200/qwen3_moe.py#qwen3_next_80b_a3b_pretrain_64gpu_gb200_bf16_config
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#qwen3_next_80b_gb200_64
