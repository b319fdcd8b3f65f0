# Something for every chart of the page, quickly.
name: page
defaults: {threads: 1, time: 20ms, patience: 100ms, max_error: off}
cases:
  - {op: matmul, m: [32, 64, 128], n: 64, k: 64}
  - {expr: sigmoid(x) + 1, shape: 64x64, fuse: [false, true], versus: {fuse: false}}
  - name: network
    graph:
      inputs: {x: 1x8x16x16}
      nodes: [{op: conv2d, filters: 8, kernel: 3}, {op: maxpool2d, kernel: 2}]
