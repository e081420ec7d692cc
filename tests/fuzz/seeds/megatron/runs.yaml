ENV_VARS: {NUM_OF_HYBRID_EP_RANKS_PER_NVLINK_DOMAIN: 8, EP: 8}
TEST_TYPE: checkpoint-consistency
MODEL_ENV_VARS: {MODEL_ARGS_2: {GPUS_PER_NODE: 2}}
BASE: &base
  --hybrid-layer-pattern: "M*|EM/*E"
  --pipeline-model-parallel-size: &two 2
  --num-experts: 8
  --use-checkpoint-args: true
MODEL_ARGS:
  <<: *base
  --expert-model-parallel-size: ${EP:-4}
  --moe-token-dispatcher-type: flex
  --moe-flex-dispatcher-backend: hybridep
  --defer-embedding-wgrad-compute: true
MODEL_ARGS_2: {--pipeline-model-parallel-size: 4, --num-virtual-stages-per-pipeline-rank: *two}
