# Accepts a GPU server, or with --hosts a fleet of them. GPUS is the number that each server must have.
#   GPUS=8 tbench run accept-gpu --format autotest
# Nothing is set aside: a GPU that throttles is what this suite is there to find.
# `roofline` tells how far a card stays, under lasting load, from the best burst of any card of its model in the server.
name: accept-gpu
defaults:
  accept: true
  device: cuda
  require: {gpus: "${GPUS:-1}"}
  method: plain
  time: 10s
  max_error: 5%
cases:
  # Each GPU alone: its tensor cores, its memory, and its link to the host.
  - {name: tensor-cores, op: matmul, m: 8192, n: 8192, k: 8192, dtype: bf16, device: "cuda:each", limit: {roofline: 60%}}
  - {name: memory, op: copy, shape: 16384x16384, device: "cuda:each", time: 3s, limit: {roofline: 60%}}
  - {name: host-link, op: copy, shape: 8192x8192, feed: copy, device: "cuda:each", time: 3s}

  # All GPUs at once: power and cooling, and the links between them.
  - {name: full-load, op: matmul, m: 8192, n: 8192, k: 8192, dtype: bf16, ranks: gpus, time: 30s,
     limit: {slowest_rank: 80%}}
  - {name: gpu-links, op: allreduce, shape: 8192x8192, ranks: gpus, time: 3s}
  - {name: cnn-resnet, model: resnet50, pass: train, dtype: f16, batch: 256, ranks: gpus, iterations: 300}
  - {name: language, model: llama-3.2-3b, dtype: bf16, phase: [prefill, decode], ranks: gpus}
