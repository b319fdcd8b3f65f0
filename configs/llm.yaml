# One layer of an 8-billion-parameter language model (the sizes of Llama 3 8B), op by op and as a whole.
# Prefill takes 512 tokens at once. Decode takes one token against 4,096, with a cold cache: by the time a real model
# comes back to a layer, the other layers have pushed its weights out. Try --set dtype=bf16 where the device has it.
name: llm
x-decode: &decode {cache: cold}
x-projection: &projection {op: linear, bias: false}
x-attention: &attention {op: attention, heads: 32, kv_heads: 8, head_dim: 128, causal: true}
x-block: &block {model: transformer_block, hidden: 4096, heads: 32, kv_heads: 8, ffn: 14336}
cases:
  - {name: prefill_norm, op: rmsnorm, shape: 512x4096}
  - {name: prefill_qkv, <<: *projection, shape: 512x4096, features: 6144}
  - {name: prefill_attention, <<: *attention, seq: 512}
  - {name: prefill_out, <<: *projection, shape: 512x4096, features: 4096}
  - {name: prefill_up, <<: *projection, shape: 512x4096, features: 14336}
  - {name: prefill_swiglu, expr: silu(gate) * up, shape: 512x14336}
  - {name: prefill_down, <<: *projection, shape: 512x14336, features: 4096}
  - {name: prefill_block, <<: *block, seq: 512}

  - {name: decode_norm, <<: *decode, op: rmsnorm, shape: 1x4096}
  - {name: decode_qkv, <<: [*decode, *projection], shape: 1x4096, features: 6144}
  - {name: decode_attention, <<: [*decode, *attention], seq: 1, kv_seq: 4096}
  - {name: decode_out, <<: [*decode, *projection], shape: 1x4096, features: 4096}
  - {name: decode_up, <<: [*decode, *projection], shape: 1x4096, features: 14336}
  - {name: decode_down, <<: [*decode, *projection], shape: 1x14336, features: 4096}
  - {name: decode_block, <<: [*decode, *block], seq: 1, kv_seq: 4096}
