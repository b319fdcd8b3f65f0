# tbench beside PyTorch on a GPU. Each name ends in the speed-up that is the target.
name: beside-pytorch
defaults:
  impl: [torch, auto]
  versus: {impl: torch}
  check: false # it would take minutes, and the qualification has checked the same kernels
  max_error: off
cases:
  - {name: training-1.15x, model: resnet50, batch: 256, dtype: f16, pass: train}
  - {name: matmul-0.97x, op: matmul, m: 8192, n: 8192, k: 8192, dtype: [f16, bf16, tf32, f32]}
  - {expr: sigmoid(x) * y + 1, shape: 134217728, dtype: [f16, f32], impl: auto, versus: off, limit: {roofline: 85%}}
  # ResNet-50's, in one graph, since each case of its own would take seconds to start.
  - name: convolutions-0.97x
    dtype: f16
    pass: [forward, backward]
    graph:
      inputs:
        x0: 128x3x224x224
        x1: 128x64x56x56
        x2: 128x64x56x56
        x3: 128x64x56x56
        x4: 128x256x56x56
        x5: 128x256x56x56
        x6: 128x128x56x56
        x7: 128x128x28x28
        x8: 128x256x56x56
        x9: 128x512x28x28
        x10: 128x128x28x28
        x11: 128x512x28x28
        x12: 128x256x28x28
        x13: 128x256x14x14
        x14: 128x512x28x28
        x15: 128x1024x14x14
        x16: 128x256x14x14
        x17: 128x1024x14x14
        x18: 128x512x14x14
        x19: 128x512x7x7
        x20: 128x1024x14x14
        x21: 128x2048x7x7
        x22: 128x512x7x7
      nodes:
        - {op: conv2d, in: x0, filters: 64, kernel: 7, stride: 2, padding: 3}
        - {op: conv2d, in: x1, filters: 64, kernel: 1}
        - {op: conv2d, in: x2, filters: 64, kernel: 3, padding: 1}
        - {op: conv2d, in: x3, filters: 256, kernel: 1}
        - {op: conv2d, in: x4, filters: 64, kernel: 1}
        - {op: conv2d, in: x5, filters: 128, kernel: 1}
        - {op: conv2d, in: x6, filters: 128, kernel: 3, stride: 2, padding: 1}
        - {op: conv2d, in: x7, filters: 512, kernel: 1}
        - {op: conv2d, in: x8, filters: 512, kernel: 1, stride: 2}
        - {op: conv2d, in: x9, filters: 128, kernel: 1}
        - {op: conv2d, in: x10, filters: 128, kernel: 3, padding: 1}
        - {op: conv2d, in: x11, filters: 256, kernel: 1}
        - {op: conv2d, in: x12, filters: 256, kernel: 3, stride: 2, padding: 1}
        - {op: conv2d, in: x13, filters: 1024, kernel: 1}
        - {op: conv2d, in: x14, filters: 1024, kernel: 1, stride: 2}
        - {op: conv2d, in: x15, filters: 256, kernel: 1}
        - {op: conv2d, in: x16, filters: 256, kernel: 3, padding: 1}
        - {op: conv2d, in: x17, filters: 512, kernel: 1}
        - {op: conv2d, in: x18, filters: 512, kernel: 3, stride: 2, padding: 1}
        - {op: conv2d, in: x19, filters: 2048, kernel: 1}
        - {op: conv2d, in: x20, filters: 2048, kernel: 1, stride: 2}
        - {op: conv2d, in: x21, filters: 512, kernel: 1}
        - {op: conv2d, in: x22, filters: 512, kernel: 3, padding: 1}
