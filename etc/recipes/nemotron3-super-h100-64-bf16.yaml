format: 1
description: Nemotron 3 Super on 64 H100, BF16, HybridEP, for benchmarks
model: nemotron3-super
hardware: {gpu: h100, gpus: 64, gpus_per_node: 8}
parallel:
  tp: 1
  pp: 2
  vpp: none
  cp: 1
  ep: 32
  etp: 1
  sp: auto
  layout: none
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 1280, seq: 4096}
runtime:
  precision: bf16
  dispatcher: hybridep
  ep_overlap: no
  cuda_graph: none
  cuda_graph_scopes: none
  recompute: "selective:layernorm,moe_act,moe,core_attn"
  offload: none
  routing: forced-balance
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype bf16 --main-params-dtype fp16
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --grad-reduce-in-bf16
  --moe-expert-capacity-factor 1.1 --moe-pad-expert-input-to-capacity --moe-grouped-gemm
  --moe-permute-fusion --use-fused-weighted-squared-relu --attention-backend fused
  --moe-flex-dispatcher-num-sms 32 --manual-gc --manual-gc-interval 100
  --cross-entropy-fusion-impl te
env:
  NUM_OF_TOKENS_PER_CHUNK_COMBINE_API: 64
notes:
  - This recipe keeps forced routing. Its experts drop every token above 1.1 times an even share, and a real router sends some of them more.
  - "To train it without dropping tokens, add --set 'routing=natural,args=--moe-expert-capacity-factor= --moe-pad-expert-input-to-capacity='."
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/nemotronh/h100/nemotronh.py#nemotron_3_super_pretrain_64gpu_h100_bf16_config
