# Never edited; see kernels.c. Each case is named after the status that it must get.
defaults: {threads: 1, method: plain, iterations: 2, max_error: off}
cases:
  - {name: pass, impl: ./libmine.so:linear, op: linear, shape: 5x7, features: 3, bias: true, threads: 2}
  - {name: pass, impl: ./libmine.so:matmul, op: matmul, m: 3, n: 4, k: 5, transpose_a: true}
  - {name: pass, impl: ./libmine.so:conv2d, op: conv2d, shape: 1x3x5x7, filters: 2, kernel: 1x3, stride: 2, bias: true}
  - name: pass
    impl: ./libmine.so:conv2d
    op: conv2d
    shape: 1x3x5x7
    filters: 2
    kernel: 1x3
    stride: 2
    bias: true
    layout: nchw
  - {name: pass, impl: ./libmine.so:batchnorm, op: batchnorm, shape: 2x3x4x5}
  - {name: pass, impl: ./libmine.so:attention, op: attention, heads: 1, seq: 5, head_dim: 4, causal: true}
  - {name: pass, impl: ./libmine.so:cross_entropy, op: cross_entropy, shape: 4x6}
  - {name: pass, impl: ./libmine.so:first_minus_second, expr: y - x, shape: 9}
  - {name: pass, impl: ./libmine.so:product_backward, expr: x * y, shape: 9, pass: backward}
  - {name: pass, impl: ./libmine.so:copy_half, op: copy, shape: 9, dtype: bf16}
  - {name: pass, impl: ./libmine.so:copy_half, op: copy, shape: 9, dtype: f16}
  - {name: skipped, impl: ./libmine.so:copy_half, op: copy, shape: 9, optional: true}
  - {name: skipped, impl: ./libmine.so:declined, op: copy, shape: 9, optional: true}
  - {name: error, impl: ./libmine.so:failing, op: copy, shape: 9, optional: true}
