# ResNet-50 against PyTorch eager, which gets its images and filters as channels_last:
#   benchmarks/peers/run benchmarks/peers/resnet.yaml
name: resnet-against-pytorch
cases:
  - model: resnet50
    batch: 8
    pass: [forward, train]
    threads: [1, 2]
    impl: [torch, auto]
    versus: {impl: torch}
    iterations: 3
