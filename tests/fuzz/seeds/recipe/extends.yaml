format: 1
extends: nemotron3-ultra-256
hardware: {gpus: 128, segment: 8, spare_nodes: 8}
parallel: &sizes {tp: 2, vpp: unspecified, sp: auto}
env: {NCCL_DEBUG: WARN, NCCL_NVLS_ENABLE: null, PYTORCH_ALLOC_CONF: "a:[1:2,>:3],b:4"}
