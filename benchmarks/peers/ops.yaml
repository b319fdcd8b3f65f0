# Single ops against PyTorch eager:
#   benchmarks/peers/run benchmarks/peers/ops.yaml
name: ops-against-pytorch
defaults:
  pass: [forward, backward]
  impl: [torch, auto]
  versus: {impl: torch}
  threads: 1
cases:
  - {op: matmul, m: 512, n: 512, k: 512}
  - {op: linear, shape: 128x2048, features: 2048}
  - {op: conv2d, shape: 4x64x56x56, filters: 64, kernel: 3, padding: 1}
  - {op: maxpool2d, shape: 2x64x112x112, kernel: 3, stride: 2, padding: 1}
  - {op: batchnorm, shape: 4x64x56x56}
  - {op: [layernorm, rmsnorm], shape: 256x4096}
  - {op: softmax, shape: 1024x1024}
  - {op: cross_entropy, shape: 64x32000}
  - {name: prefill, op: attention, heads: 4, kv_heads: 1, seq: 512, head_dim: 128, causal: true}
  - {name: decode, op: attention, heads: 32, kv_heads: 8, seq: 1, kv_seq: 1024, head_dim: 128}
  - {op: sum, shape: 1024x1024, axes: [0]}
  - {op: amax, shape: 1024x1024, axes: [1]}
