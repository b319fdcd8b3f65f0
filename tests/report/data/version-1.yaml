# The suite of version-1.json. Neither is ever edited.
name: fixture
defaults: {threads: 1, time: 10ms, patience: 1s}
cases:
  - {op: matmul, m: 64, n: 64, k: 64}
  - {expr: sigmoid(x) + 1, shape: 64x64, fuse: [false, true], versus: {fuse: false}}
  - {op: relu, shape: 1024x1024, limit: {max: 1}}
  - {op: relu, shape: 64, device: cuda, optional: true}
  - {name: rate, command: echo 6776.8, metric: {regex: (.+), unit: images/sec}}
  - {name: broken, command: echo no luck; exit 7}
