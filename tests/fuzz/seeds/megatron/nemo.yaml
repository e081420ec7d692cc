MODE: inference
MODEL_ARGS:
  trainer.devices: 4
  trainer.num_nodes: 1
  trainer.strategy.pipeline_model_parallel_size: 8
  model.config.num_layers: 16
  data.micro_batch_size: 1
