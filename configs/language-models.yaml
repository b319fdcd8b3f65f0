# Whole language models, in tokens a second. Their weights are seeded, so nothing is downloaded.
#   tbench run language-models --set model=llama-3.1-8b   # needs 6 GB in int4, and 10 GB in int8
#   tbench run language-models --set model=hf:HuggingFaceTB/SmolLM2-135M-Instruct
name: language-models
cases:
  - model: [smollm2-135m, llama-3.2-1b]
    weights: [int8, int4]
    kv_dtype: f16
    each:
      - {phase: prefill, tokens: 512}
      - {phase: decode, tokens: 64, context: [0, 1024]}
      - {phase: decode, tokens: 32, batch: 8}
