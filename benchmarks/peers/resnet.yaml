# ResNet-50's training against PyTorch eager, which gets its images and filters as channels_last:
#   benchmarks/peers/run benchmarks/peers/resnet.yaml
name: resnet-against-pytorch
defaults: {model: resnet50, batch: 8, pass: train, threads: [1, 2], iterations: 2, method: plain, max_error: off}
cases:
  - {name: native, impl: [torch, auto], versus: {impl: torch}}
  # `isa` does not reach PyTorch. Here tbench is the control, so the speed-up is the inverse.
  - name: avx2
    env: {ATEN_CPU_CAPABILITY: avx2, ONEDNN_MAX_CPU_ISA: AVX2, MKL_ENABLE_INSTRUCTIONS: AVX2}
    each: [{impl: auto, isa: avx2}, {impl: torch}]
    versus: {impl: auto, isa: avx2}
