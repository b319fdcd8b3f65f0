# Every op and pass, at small sizes. tbench-qualify sets the device and the dtype.
# Starting a case on a GPU takes a second or two, so many ops share one graph; the check still sees each on its own.
name: qualification
defaults: {method: plain, repeats: 1, iterations: 3, warmup: 1, max_error: off, timeout: 3min}
cases:
  # If one of these fails, so will all that use its library.
  - {name: first_nvrtc, expr: sigmoid(x) * y + 1, shape: 256x1024}
  - {name: first_cublas, op: linear, shape: 64x256, features: 128}
  - {name: first_cudnn, op: conv2d, shape: 4x64x28x28, filters: 64, kernel: 3, padding: 1}

  - name: functions
    pass: [forward, backward]
    fuse: false
    graph:
      inputs: {x: 61x1001, y: 61x1001, positive: 61x1001, small: 61x1001}
      nodes: [
        {op: copy, in: x}, {op: neg, in: x}, {op: abs, in: x}, {op: relu, in: x}, {op: sigmoid, in: x},
        {op: hardswish, in: x}, {op: gelu, in: x}, {op: silu, in: x}, {op: erf, in: x}, {op: erfc, in: x},
        {op: cos, in: x}, {op: sin, in: x}, {op: cosh, in: x}, {op: sinh, in: x}, {op: atan, in: x},
        {op: tanh, in: x}, {op: exp, in: x}, {op: expm1, in: x}, {op: ceil, in: x}, {op: floor, in: x},
        {op: reciprocal, in: positive}, {op: log, in: positive}, {op: log10, in: positive},
        {op: log1p, in: positive}, {op: log2, in: positive}, {op: sqrt, in: positive}, {op: rsqrt, in: positive},
        {op: acos, in: small}, {op: asin, in: small}, {op: tan, in: small}, {op: add, in: [x, y]},
        {op: sub, in: [x, y]}, {op: mul, in: [x, y]}, {op: minimum, in: [x, y]}, {op: maximum, in: [x, y]},
        {op: div, in: [x, positive]}, {op: pow, in: [positive, y]}, {op: trunc, in: x}, {op: relu6, in: x},
        {op: hardsigmoid, in: x}, {op: leaky_relu, in: x}, {op: elu, in: x}, {op: softplus, in: x}, {op: mish, in: x},
        {op: gelu_tanh, in: x}, {op: clamp, in: x, min: -0.5, max: 0.5}, {op: where, in: [small, x, y]}]

  - name: integers
    graph:
      inputs: {i: {shape: 61x1001, dtype: i64}, j: {shape: 1001, dtype: i32}, x: 61x1001}
      nodes: [
        {op: gt, in: [i, j]}, {op: ge, in: [i, j]}, {op: lt, in: [x, j]}, {op: le, in: [i, j]}, {op: eq, in: [i, j]},
        {op: ne, in: [i, j]}, {op: logical_not, in: i}, {op: logical_and, in: [i, j]}, {op: logical_or, in: [i, x]},
        {op: cast, in: x, to: i32}, {expr: i * 16777217 + j}, {op: permute, axes: [1, 0]}, {op: pad, before: [1, 2]}]

  - {op: isnan, shape: 61x1001}
  - {name: fused, expr: sigmoid(f) * c + sigmoid(i) * tanh(g), shape: 256x1024, feed: copy, cache: cold}

  - name: matrices
    pass: [forward, backward]
    graph:
      inputs: {a: 4x96x256, b: 4x256x64, c: 4x256x96, odd: 37x101, tall: 20000x32, wide: 2x100000,
               shared: 256x64, ids: {shape: 4x128, dtype: i64}}
      nodes:
        - {op: matmul, in: [a, b]}
        - {op: matmul, in: [a, c], transpose_a: true, transpose_b: true}
        - {op: linear, in: a, features: 128}
        - {op: relu}
        - {op: linear, in: odd, features: 33}
        - {op: layernorm, in: a}
        - {op: rmsnorm, in: b}
        - {op: layernorm, in: odd}
        - {op: softmax, in: wide}
        - {op: softmax, in: c, axis: 1}
        - {op: cross_entropy, in: odd}
        - {op: sum, in: tall, axes: [0]}
        - {op: mean, in: wide}
        - {op: amax, in: b, axes: [2]}
        - {op: permute, in: c, axes: [0, 2, 1]}
        - {op: reshape, to: [384, 256]}
        - {op: concat, in: [b, c], axis: 2}
        - {op: slice, in: a, axis: 2, start: 3, step: 2}
        - {op: matmul, in: [a, shared]}
        - {op: embedding, in: ids, vocabulary: 1000, features: 96}
        - {op: rope, offset: 3}

  - name: images
    pass: [forward, backward]
    layout: [nhwc, nchw]
    graph:
      inputs: {x: 4x64x28x28, odd: 3x3x31x29, line: 4x32x200, volume: 2x16x8x12x12}
      nodes:
        - {op: conv2d, in: x, filters: 64, kernel: 3, padding: 1, bias: true}
        - {op: gelu}
        - {op: conv2d, in: x, filters: 64, kernel: 3, padding: 2, dilation: 2, groups: 64}
        - {op: conv2d, in: odd, filters: 10, kernel: 4, stride: 2, padding: same}
        - {op: batchnorm, in: x}
        - {op: maxpool2d, in: x, kernel: 3, stride: 2, padding: 1}
        - {op: avgpool2d, in: x, kernel: 3, stride: 2, padding: 1}
        - {op: avgpool2d, in: odd, kernel: 2, padding: same}
        - {op: global_avgpool, in: x}
        - {op: conv_transpose2d, in: x, filters: 32, kernel: 4, stride: 2, padding: 1, bias: true}
        - {op: maxpool2d, in: odd, kernel: 3, stride: 2, dilation: 2, ceil_mode: true}
        - {op: groupnorm, in: x, groups: 8}
        - {op: interpolate, in: x, scale: 2, mode: linear}
        - {op: pad, in: odd, before: [2, 2], after: [1, 1], mode: reflect}
        - {op: conv1d, in: line, filters: 32, kernel: 5, padding: 2, bias: true}
        - {op: conv_transpose1d, in: line, filters: 16, kernel: 4, stride: 2}
        - {op: maxpool1d, in: line, kernel: 3}
        - {op: avgpool1d, in: line, kernel: 3}
        - {op: conv3d, in: volume, filters: 16, kernel: 3, padding: 1}
        - {op: conv_transpose3d, in: volume, filters: 8, kernel: 2, stride: 2}
        - {op: maxpool3d, in: volume, kernel: 2}
        - {op: avgpool3d, in: volume, kernel: 3, stride: 2, padding: 1}

  - name: attention
    pass: [forward, backward]
    graph:
      inputs: {q: 1x8x128x64, kv: 1x2x256x64, token: 1x8x1x64, square: 2x2x100x128, odd: 1x2x33x20,
               bias: 8x128x256, seen: {shape: 256, dtype: bool}}
      nodes:
        - {op: attention, in: [q, kv, kv], causal: true}
        - {op: attention, in: [token, kv, kv]}
        - {op: attention, in: [square, square, square]}
        - {op: attention, in: [odd, odd, odd], causal: true}
        - {op: attention, in: [q, kv, kv, bias]}
        - {op: attention, in: [q, kv, kv, seen]}

  - {model: resnet18, batch: 8, image: 64, pass: [forward, train]}
  - {model: transformer_block, batch: 2, seq: 128, hidden: 256, heads: 4, kv_heads: 2, pass: train}
  - {op: allreduce, shape: 100001, optional: true}  # skipped without NCCL
