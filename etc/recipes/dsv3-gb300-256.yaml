format: 1
description: DeepSeek-V3 on 256 GB300, MXFP8, HybridEP, from a benchmark
model: dsv3
hardware: {gpu: gb300, gpus: 256, gpus_per_node: 4}
parallel:
  tp: 1
  pp: 4
  cp: 1
  ep: 64
  etp: 1
  sp: auto
  layout: "Et*4|(t*4|)*14tmL"
  embedding_in_split: no
  loss_in_split: no
  fsdp: no
  distributed_optimizer: yes
batch: {mbs: 1, gbs: 8192, seq: 4096}
runtime:
  precision: mxfp8
  dispatcher: hybridep
  ep_overlap: yes
  cuda_graph: transformer_engine
  cuda_graph_scopes: "attn,moe_router,moe_preprocess"
  routing: natural
  deterministic: no
  cross_entropy_fusion: auto
args: >-
  --use-precision-aware-optimizer --main-grads-dtype fp32 --main-params-dtype fp32
  --exp-avg-dtype bf16 --exp-avg-sq-dtype bf16 --fp8-param-gather
  --reuse-grad-buf-for-mxfp8-param-ag --delay-wgrad-compute --moe-grouped-gemm --moe-permute-fusion
  --moe-router-fusion --moe-router-padding-for-quantization --enable-experimental
  --no-create-attention-mask-in-dataloader --manual-gc --manual-gc-interval 10 --overlap-grad-reduce
  --overlap-param-gather --moe-hybridep-num-sms 32 --te-rng-tracker --cuda-graph-warmup-steps 1
  --cross-entropy-fusion-impl te
env:
  NVTE_ALLOW_NONDETERMINISTIC_ALGO: 0
  NVTE_NORM_BWD_USE_CUDNN: 1
  NVTE_NORM_FWD_USE_CUDNN: 1
published_tflops: "~1200"
published_routing: forced-balance
notes:
  - Follows the playbook. Megatron-Bridge's code uses PP 2, VPP 8, EP 32 and GBS 4096 instead; see dsv3-gb300-256-mxfp8.
  - The playbook gives no environment, so it is derived or follows Megatron-Bridge's recipes for this model.
  - CP, ETP, SP, the sequence length and the pipeline split are those of the nearest Megatron-Bridge recipe.
sources:
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:skills/nemo-mbridge-perf-moe-hardware-configs/card.yaml#dsv3_685b_gb300_256
  - NVIDIA-NeMo/Megatron-Bridge@067f987df:src/megatron/bridge/perf_recipes/deepseek/gb300/deepseek_v3.py
  - NVIDIA/Megatron-LM@d48bd6be0:examples/moe_recipes/deepseek_v3/gb300/mxfp8_256GPU_TP1PP4EP64.yaml
