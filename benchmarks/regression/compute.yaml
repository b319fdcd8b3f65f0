# Cases whose tensors fit the core's own caches.
name: compute
defaults: {threads: 1}
cases:
  - {op: matmul, m: 256, n: 256, k: 256}
  - {op: conv2d, shape: 1x32x28x28, filters: 32, kernel: 3, padding: same}
  - {op: sigmoid, shape: 128x128}
