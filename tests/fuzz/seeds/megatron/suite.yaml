# What CI runs on two nodes.
type: basic
spec:
  name: "{test_case}-{platforms}"
  model: moe
  nodes: 2 # of four GPUs
  gpus: 4
  script: |-
    echo "nodes: 2" ${{HOME}}
    train {test_case}

products:
  - test_case: [fits]
    products:
      - environment: [dev]
        scope: [mr]
        platforms: [dgx_gb200]
  # - test_case: [commented_out]
  #   products:
  #     - scope: [mr]
  - test_case: [piped]
    products:
      - environment: [lts]
        scope: [weekly]
      - environment: [dev]
        scope: [nightly, mr]
  - test_case: [wide]
    products:
      - scope: [mr]
  - test_case: [chosen]
    products:
      - scope: [mr-slim]
  - test_case: [at_night]
    products:
      - scope: [nightly]
  - test_case: [broken]
    products:
      - scope: [mr-broken]
