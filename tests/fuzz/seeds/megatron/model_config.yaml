# A small mixture of experts for 2 × 4 GPUs, with the oddities that real files have.
ENV_VARS:
  CUDA_DEVICE_MAX_CONNECTIONS: "1"
  CUBLAS_WORKSPACE_CONFIG: :16:8
  PYTORCH_CUDA_ALLOC_CONF: expandable_segments:True
  SCRATCH_DIR: ${OUTPUT_PATH}/scratch
BEFORE_SCRIPT: |
  echo "--pipeline-model-parallel-size: 2"
MODEL_ARGS:
  # Shape
  --num-layers: 6
  --hidden-size: 256
  --num-attention-heads: 4
  --max-position-embeddings: 512
  --num-experts: 16
  --moe-layer-freq: ([0]*2+[1]*4)
  --disable-bias-linear: true
  # Layout
  --tensor-model-parallel-size: 2
  --pipeline-model-parallel-size: "2"  # one stage → one node
  --pipeline-model-parallel-layout: Et|(tt|)*2tL
  # --context-parallel-size: 2
  --expert-model-parallel-size: 4
  --expert-tensor-parallel-size: 1
  --sequence-parallel: true
  # Training
  --seq-length: 128
  --seq-length: 512
  --micro-batch-size: 2
  --global-batch-size: 48
  --recompute-granularity: selective
  --recompute-modules: "[moe_act mlp]"
  --use-checkpoint-opt_param-scheduler: true
  --data-path: $CORPUS
  --save: '${OUTPUT_PATH}/saved'
  --bf16: true
TEST_TYPE: regular # not resumed
