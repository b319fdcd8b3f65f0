# ResNet-50 in images/sec: the latency of one image, the throughput of a batch, and a training step.
name: resnet50
cases:
  - {name: inference, model: resnet50, batch: [1, 8], time: 1s}
  - {name: training, model: resnet50, batch: 8, pass: train, iterations: 2}
