# How to serve a sentence encoder. From the top of the checkout:
#
#   hf download Xenova/all-MiniLM-L6-v2 onnx/model.onnx onnx/model_quantized.onnx --local-dir examples/minilm
#   scripts/tbench run examples/serving.yaml
#
# For a model of your own, change the two paths and the name of the size.
name: serving
x-models:
  - &exact minilm/onnx/model.onnx
  - &int8 minilm/onnx/model_quantized.onnx
defaults:
  dims: {sequence_length: 32}
cases:
  # Which batch and thread count do the most, with 99% of calls under 20 ms?
  - name: budget
    model: *exact
    batch: [1, 2, 4, 8]
    threads: [1, 2]
    limit: {p99: 20ms}
    best: throughput

  # What does int8 gain, and what does it cost? Real token ids, as `data`, give a truer deviation than seeded ones.
  - name: int8
    model: [*exact, *int8]
    threads: 1
    versus: {model: *exact}
