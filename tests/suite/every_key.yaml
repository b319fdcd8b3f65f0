# Uses every key of version 1. Every later release must read it, and give the ids in every_key.ids: add to both, and
# change neither. The test puts images.npy beside it.
name: every key
x-small: &small {shape: 2x4x8x8}
defaults: {timeout: 1min, max_error: off, repeats: 2, iterations: 2}
cases:
  - {op: matmul, m: 8, n: [4, 16], k: 2, batch: 3, transpose_a: true, transpose_b: true}
  - {op: linear, shape: 4x8, features: 2, bias: false, pass: train, learning_rate: 0.01, seed: 7}
  - <<: *small
    op: conv2d
    filters: 4
    groups: 2
    bias: true
    layout: nchw
    each:
      - {kernel: 3x5, stride: 2, padding: same}
      - {kernel: 3, dilation: 2, padding: 1x2}
  - {<<: *small, op: maxpool2d, kernel: 2, cache: cold, feed: copy, data: {x: {file: images.npy, layout: nchw}}}
  - {<<: *small, op: layernorm, epsilon: 1.0e-3, pass: backward, tolerance: 0.001}
  - {<<: *small, op: softmax, axis: 1, threads: 1, cpus: [0], isa: sse41, optional: true}
  - {<<: *small, op: sum, axes: [[3, 2], [0]], check: false, method: plain, warmup: 0}
  - {<<: *small, op: reshape, to: [2, -1]}
  - {<<: *small, op: concat, axis: -1, inputs: 3}
  - {op: attention, heads: 4, kv_heads: 2, seq: 2, kv_seq: 8, head_dim: 8, causal: true, time: 1ms, patience: 0s}
  - {op: relu, shape: 64, dtype: [bf16, f16, tf32], device: cuda, optional: true}
  - {op: relu, shape: '${TBENCH_FIXTURE_SIZE:-64}', impl: [libm, simd], versus: {impl: libm}, max_regression: 900%}
  - {expr: 'sigmoid(x) * y / 2.0', shape: 64, fuse: false, limit: {min: 0, max: 1.0e+9}}
  - name: block
    graph:
      inputs: {x: 1x4x8x8}
      nodes:
        - {name: conv, op: conv2d, filters: 4, kernel: 3, padding: same}
        - {name: skip, op: add, in: [conv, x]}
        - {op: softmax, axis: 1}
    part: conv..skip
  - {model: resnet18, batch: 2, image: 32, classes: 10, part: fc}
  - {model: transformer_block, seq: 4, hidden: 16, heads: 2, ffn: 32}
  - name: program
    command: echo 5 "$UNIT"
    setup: ['true']
    teardown: 'true'
    cwd: .
    log: program.log
    env: {UNIT: items/sec}
    metric: {regex: '(\d+) items', unit: items/sec, better: higher, pick: first, skip: 0}
    require: {gpus: 0, cores: 1, memory: 1MB}
    ranks: 1
    scope: host
    max_outlier: 20%
  - {op: matmul, m: 2, n: 3, k: 4, batch_a: 2x1, batch_b: 3}
  - {op: conv_transpose3d, shape: 1x2x3x3x3, filters: 2, kernel: 1x3x3, stride: 2, padding_after: 0x1x1, output_padding: 1}
  - {op: avgpool1d, shape: 1x2x9, kernel: [2, 3], padding: 1, ceil_mode: true, count_include_pad: false}
  - {op: attention, heads: 2, seq: 4, head_dim: 8, mask: bias, mask_shape: 2x4x4, scale: 1}
  - {op: embedding, shape: 2x3, vocabulary: 10, features: 4}
  - {op: rope, shape: 2x4x8, theta: 500000, offset: 3, interleaved: true}
  - {op: slice, shape: 4x9, axis: 1, start: 1, end: -1, step: 2}
  - {op: pad, shape: 4x9, before: [1, 0], after: [2], value: -1}
  - {op: interpolate, shape: 1x2x4x4, size: 5x7, mode: cubic, align_corners: true}
  - {op: clamp, shape: 8, min: -1, max: 1}
  - {op: leaky_relu, shape: 8, negative_slope: 0.2}
  - {model: models/encoder.onnx, batch: 2, dims: {sequence_length: [4, 8]}, runtime: ort.so, best: time,
     options: {execution_mode: parallel}, data: {attention_mask: {values: [1]}},
     versus: {dims.sequence_length: 4}, max_regression: 5%}
  - {op: elu, shape: 8, alpha: 0.5, fuse: [true, false], versus: {fuse: true}, max_deviation: 1%}
  - {expr: x > y, inputs: {x: 4x1, y: {shape: 8, dtype: int64}}}
  - graph: {inputs: {x: 4}, nodes: [{op: neg, name: n}, {expr: x * 2}, {expr: x * 2, in: n}]}
  - {function: k.py:f, inputs: {x: 8}, reference: k.py:g, python: python3, framework: numpy}
  - {model: smollm2-135m, phase: decode, tokens: 2, context: 1, weights: int4, group_size: 64, kv_dtype: f16}
  - {op: relu, shape: 9, count: 3, accept: true, max_drift: 5%, limit: {scaling: 1%, slowest_rank: 75%}}
  - {command: echo 5/s 3 ms, metrics: {rate: {regex: '(\d+)/s', unit: tokens/s}, wait: {regex: '(\d+) ms', limit: {max: 9}}}}
