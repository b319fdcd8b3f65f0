# Accepts a CPU server, or with --hosts a fleet of them. CORES and MEMORY are what each server must have.
#   CORES=64 MEMORY=500GB tbench run accept-cpu --format autotest
# Nothing is set aside, so run it on a server that does nothing else. docs/acceptance.md explains the bounds.
name: accept-cpu
defaults:
  accept: true
  require: {cores: "${CORES:-1}", memory: "${MEMORY:-4GB}"}
  method: plain
  time: 5s
  max_error: 5%
cases:
  # oneDNN races tbench's own kernel, so that no noise can excuse a library that is held to old instructions.
  - op: matmul
    m: 1024
    n: 1024
    k: 1024
    threads: 1
    time: 2s
    each: [{name: one-core}, {name: onednn, impl: onednn}]
    versus: {impl: auto}
    max_regression: 60%
    limit: {roofline: 50%}
  - {name: all-cores, op: matmul, m: 4096, n: 4096, k: 4096, limit: {roofline: 40%, scaling: 40%}}
  - {name: each-core, op: matmul, m: 256, n: 256, k: 256, ranks: cores, threads: 1, time: 2s, limit: {slowest_rank: 75%}}
  - {name: memory, op: copy, shape: 8192x8192, cache: cold, time: 1s, limit: {roofline: 30%}}
  - {name: resnet-inference, model: resnet50, batch: 16}
  - {name: resnet-training, model: resnet50, pass: train, batch: 8}
  - {name: language, model: llama-3.2-1b, weights: int4, phase: [prefill, decode]}
