# What check_ops.py compares with PyTorch: odd sizes, groups, strides, dilation and uneven padding.
name: check-ops
defaults: {pass: [forward, backward], method: plain, repeats: 1, iterations: 1, warmup: 0}
cases:
  - {op: matmul, m: 37, n: 19, k: 53, transpose_a: [false, true], transpose_b: [false, true]}
  - {op: matmul, m: 1, n: 65, k: 7, batch: 3}
  - {op: linear, shape: 3x5x29, features: 17, bias: [true, false]}
  - op: conv2d
    layout: [nhwc, nchw]
    each:
      - {shape: 2x3x17x13, filters: 7, kernel: 3, padding: 1, bias: true}
      - {shape: 1x6x12x14, filters: 9, kernel: 2x4, stride: 2x3, padding: same, groups: 3}
      - {shape: 2x16x11x11, filters: 16, kernel: 3, dilation: 2x3, padding: same, groups: 16}
      - {shape: 1x17x9x10, filters: 33, kernel: 1, stride: 2, padding: valid}
      - {shape: 1x8x15x15, filters: 8, kernel: 5x3, stride: 2, dilation: 2, padding: 3x0}
  - op: [maxpool2d, avgpool2d]
    layout: [nhwc, nchw]
    each:
      - {shape: 2x5x13x11, kernel: 3, stride: 2, padding: 1}
      - {shape: 1x17x9x10, kernel: 2x3}
      - {shape: 2x3x10x7, kernel: 3x2, stride: 2, padding: same}
  - {op: [global_avgpool, batchnorm], shape: 3x19x5x7, layout: [nhwc, nchw]}
  - {op: batchnorm, shape: [13x37, 4x5x21], epsilon: 0.01}
  - {op: [layernorm, rmsnorm], shape: 3x7x101}
  - {op: [softmax, cross_entropy], shape: 5x11x37, axis: [0, 1, -1]}
  - op: attention
    causal: [false, true]
    each:
      - {batch: 2, heads: 3, seq: 17, head_dim: 12}
      - {heads: 6, kv_heads: 2, seq: 101, kv_seq: 133, head_dim: 16}
      - {heads: 8, kv_heads: 1, seq: 1, kv_seq: 77, head_dim: 33}
  - {op: [sum, mean, amax], shape: 7x9x35, axes: [[0], [-1], [0, 2], [0, 1, 2]]}
  - {op: reshape, shape: 6x5x7, to: [15, -1]}
  - {op: permute, shape: 3x5x7x9, axes: [3, 0, 2, 1]}
  - {op: concat, shape: 3x5x7, axis: [0, -1], inputs: 3}
  - op: [add, sub, mul, div, minimum, maximum, pow, copy, gelu, silu, hardswish, sigmoid, reciprocal, neg, relu, log,
      log10, log1p, log2, exp, expm1, erf, erfc, cos, sin, tan, acos, asin, cosh, sinh, atan, tanh, sqrt, rsqrt, abs,
      ceil, floor]
    shape: 37x59
  - {op: isnan, shape: 37x59, pass: forward}
  - {model: transformer_block, batch: 2, seq: 7, kv_seq: [7, 19], hidden: 48, heads: 6, kv_heads: 2, ffn: 70}
  - {model: resnet50, batch: 2, image: 65, classes: 11, pass: forward}
  - {model: resnet18, batch: 4, image: 65, classes: 11, pass: [forward, train]}
