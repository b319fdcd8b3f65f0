# A convolution with and without the cost of feeding it, and the parts of a residual block.
# Add --profile to see where the time goes, or --log-placement for each node's kernel.
name: conv-block
cases:
  - name: conv_block
    graph:
      inputs: {x: 1x32x512x512}
      nodes:
        - {name: conv, op: conv2d, filters: 32, kernel: 3, padding: same}
    feed: [resident, copy]

  - name: residual
    graph:
      inputs: {x: 8x64x56x56}
      nodes:
        - {name: conv1, op: conv2d, filters: 64, kernel: 3, padding: same}
        - {name: norm1, op: batchnorm}
        - {name: relu1, op: relu}
        - {name: conv2, op: conv2d, filters: 64, kernel: 3, padding: same}
        - {name: norm2, op: batchnorm}
        - {name: skip, op: add, in: [norm2, x]}
        - {name: relu2, op: relu}
    part: [conv1..relu1, conv2..relu2]
    pass: [forward, backward]
