description: &text every section
notes: [*text]
model: {layers: 30, hidden: 1024, heads: 16, query_groups: 4, ffn: 4096, experts: 32, topk: 2}
hardware: {gpu: h100, gpus: 64}
parallel:
  <<: {tp: 2, sp: yes}
  pp: 4
  vpp: 2
  ep: 8
  first_stage_layers: 6
batch: {mbs: 1, gbs: 96, seq: 4096}
runtime: {dispatcher: deepep, ep_overlap: on, offload: [a, b], recompute: "full:block:2"}
