# The short form of accept-cpu, in under two minutes. It has the same bounds, and of the models only one.
# Its repeats are too short for their spread to mean much; --for finds a machine that does not keep its speed.
name: accept-cpu-short
defaults:
  accept: true
  require: {cores: "${CORES:-1}", memory: "${MEMORY:-4GB}"}
  method: plain
  time: 1s
  max_error: off
cases:
  # oneDNN races tbench's own kernel, so that no noise can excuse a library that is held to old instructions.
  - op: matmul
    m: 1024
    n: 1024
    k: 1024
    threads: 1
    each: [{name: one-core}, {name: onednn, impl: onednn}]
    versus: {impl: auto}
    max_regression: 60%
    limit: {roofline: 50%}
  - {name: all-cores, op: matmul, m: 4096, n: 4096, k: 4096, limit: {roofline: 40%, scaling: 40%}}
  - {name: each-core, op: matmul, m: 256, n: 256, k: 256, ranks: cores, threads: 1, limit: {slowest_rank: 75%}}
  - {name: memory, op: copy, shape: 8192x8192, cache: cold, time: 300ms, limit: {roofline: 30%}}
  - {name: resnet-inference, model: resnet50, batch: 16}
