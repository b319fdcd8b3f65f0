# A first run: a few seconds of the kernels that networks are made of, each checked and then timed.
# All are compute-bound and on one thread, so they give the same answer on a shared machine too.
name: quick
defaults: {threads: 1}
cases:
  - {name: matmul_256, op: matmul, m: 256, n: 256, k: 256}
  - {name: linear_128x256, op: linear, shape: 128x256, features: 256}
  - {name: conv_3x3, op: conv2d, shape: 1x64x28x28, filters: 64, kernel: 3, padding: same}
  - {name: conv_1x1, op: conv2d, shape: 1x256x14x14, filters: 128, kernel: 1}
  - {name: attention, op: attention, batch: 1, heads: 2, seq: 128, head_dim: 64, causal: true}
  - {op: [sigmoid, gelu], shape: 128x128}
