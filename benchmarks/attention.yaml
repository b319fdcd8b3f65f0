# Attention's share of its roofline:
#   scripts/tbench run benchmarks/attention.yaml
name: attention
cases:
  - {op: attention, heads: 8, seq: [512, 2048], head_dim: [64, 128], causal: [false, true], threads: [1, 2]}
