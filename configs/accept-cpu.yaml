# Accepts a CPU server, or with --hosts a fleet of them. CORES and MEMORY are what each server must have.
#   CORES=64 MEMORY=500GB tbench run accept-cpu --format autotest
# Nothing is set aside, so run it on a server that does nothing else.
name: accept-cpu
defaults:
  require: {cores: "${CORES:-1}", memory: "${MEMORY:-4GB}"}
  method: plain
  time: 5s
  max_error: 5%
cases:
  - {name: one-core, op: matmul, m: 1024, n: 1024, k: 1024, threads: 1, time: 2s}
  - {name: all-cores, op: matmul, m: 4096, n: 4096, k: 4096}
  - {name: memory, op: copy, shape: 8192x8192, cache: cold, time: 1s}
  - {name: resnet-inference, model: resnet50, batch: 16}
  - {name: resnet-training, model: resnet50, pass: train, batch: 8}
  - {name: language, model: llama-3.2-1b, weights: int4, phase: [prefill, decode]}
