# Holds PyTorch to tbench's float64 references, and so those to PyTorch: odd sizes, groups, strides, dilation and uneven
# padding. The gradients are autograd's.
#   benchmarks/peers/run benchmarks/peers/check_ops.yaml
name: check-ops
defaults: {impl: torch, pass: [forward, backward], threads: 1, method: plain, repeats: 1, iterations: 1, warmup: 0}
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
  - {op: matmul, m: 5, n: 7, k: 9, batch_a: [2x3, 2x1, 1x1], batch_b: [[3], [2, 1]], transpose_b: [false, true]}
  - op: [conv1d, conv_transpose1d]
    shape: 2x6x23
    filters: 4
    each:
      - {kernel: 5, stride: 2, padding: 3, dilation: 2, groups: 2, bias: true}
      - {kernel: [2, 4], stride: 3, padding: same}
      - {kernel: 3, padding: 2, padding_after: 0}
  - op: [conv3d, conv_transpose3d]
    shape: 2x4x5x6x7
    filters: 6
    layout: [nhwc, nchw]
    each:
      - {kernel: 3, padding: 1, bias: true}
      - {kernel: 2x3x1, stride: 1x2x3, padding: 0x1x0, padding_after: 1x0x0, groups: 2}
  - {op: conv_transpose2d, shape: 2x5x6x7, filters: 3, kernel: 3x4, stride: 2, padding: 1, output_padding: 1x0, bias: true}
  - {op: conv2d, shape: 1x3x9x8, filters: 5, kernel: 3, stride: 2, padding: 0x2, padding_after: 3x1}
  - op: [maxpool2d, avgpool2d]
    shape: 2x5x12x11
    each:
      - {kernel: 3, stride: 2, padding: [0x0, 1x1], ceil_mode: true}
      - {kernel: 2, stride: 3, padding: 1, ceil_mode: true}
      - {kernel: 3x2, stride: 1, padding: 1, dilation: 2}
      - {kernel: 3, stride: 2, padding: 0, padding_after: 1x2}
  - {op: avgpool2d, shape: 2x5x12x11, kernel: 3, stride: 2, padding: 1, ceil_mode: [false, true], count_include_pad: false}
  - {op: [maxpool1d, avgpool1d], shape: 2x5x24, kernel: 3, stride: 2, padding: 1, ceil_mode: [false, true]}
  - {op: [maxpool3d, avgpool3d], shape: 2x3x6x7x8, kernel: 3x2x3, stride: 2, padding: 1, ceil_mode: [false, true]}
  - {op: global_avgpool, shape: [3x5x7, 2x3x4x5x6]}
  - {op: groupnorm, shape: [2x12x5x7, 3x12x11, 2x12x3x4x5], groups: [1, 4, 12], layout: [nhwc, nchw]}
  - op: attention
    batch: 2
    heads: 4
    kv_heads: 2
    seq: 9
    head_dim: 8
    mask: [bool, bias]
    each:
      - {kv_seq: 2, mask_shape: 2x1x9x2}  # some queries see no key
      - {kv_seq: 21, mask_shape: [4x9x21, 2x1x1x21], causal: [false, true], scale: 0.5}
  - {op: embedding, shape: 3x17, vocabulary: 29, features: 13}
  - {op: rope, shape: 2x3x7x34, interleaved: [false, true], offset: 5, theta: 500}
  - op: interpolate
    shape: [2x3x11, 2x3x7x9, 1x2x4x5x6]
    each:
      - {scale: [2, 1.7, 0.6], mode: [nearest, linear]}
      - {size: 13, mode: nearest}
      - {size: [[3], [13]], mode: linear, align_corners: [false, true]}
  - {op: interpolate, shape: 2x3x7x9, size: [12x5, 14x18], mode: cubic, align_corners: [false, true]}
  - {op: pad, shape: 2x3x7x9, before: [2, 0], after: [1, 4], mode: [constant, reflect, replicate]}
  - {op: pad, shape: 2x3x7x9, before: [1, -2, 3], after: [0, 1, -1], value: -2.5}
  - {op: slice, shape: 5x23x7, axis: [1, -1], start: [1, -6], end: -1, step: [1, 3]}
  - {op: [where, trunc, relu6, hardsigmoid, softplus, mish, gelu_tanh], shape: 37x59}
  - {op: leaky_relu, shape: 37x59, negative_slope: 0.2}
  - {op: elu, shape: 37x59, alpha: 0.7}
  - {op: clamp, shape: 37x59, each: [{min: -1}, {max: 2}, {min: -1, max: 2}]}
  - {expr: "where(x > b, x * s, clamp(x, b, s))", inputs: {x: 2x5x3x7, s: 5x1x1, b: 7}}
  - {op: [gt, ge, lt, le, eq, ne, logical_and, logical_or, logical_not], shape: 37x59, dtype: [f32, i64], pass: forward}
  - {op: cast, shape: 37x59, dtype: [f32, i32], to: [i64, bool, f32], pass: forward}
  - {expr: "where(x < y, x * 77 - y, abs(y))", shape: 37x59, dtype: [i32, i64, u8], pass: forward}
  - {expr: x * 16777217 * y / 3 + (x == y), inputs: {x: {shape: 37x1, dtype: i64}, y: {shape: 59, dtype: i32}}, pass: forward}
  # These are too deep for the references, so PyTorch's outputs are held to tbench's checked ones.
  - impl: [auto, torch]
    versus: {impl: auto}
    max_deviation: 0.01%
    each:
      - {model: transformer_block, batch: 2, seq: 7, kv_seq: [7, 19], hidden: 48, heads: 6, kv_heads: 2, ffn: 70}
      - {model: resnet50, batch: 2, image: 65, classes: 11, pass: forward}
      - {model: resnet18, batch: 4, image: 65, classes: 11, pass: [forward, train]}
