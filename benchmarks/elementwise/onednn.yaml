# The ops that both `simd` and oneDNN have. `impl: auto` should take the faster.
name: simd-against-onednn
defaults:
  shape: 1024x1024
  threads: 1
cases:
  - op: [copy, neg, abs, relu, hardswish, sigmoid, silu, gelu, tanh, exp, log, sqrt, rsqrt, reciprocal,
         add, sub, mul, div, minimum, maximum]
    impl: [onednn, simd]
    versus: {impl: onednn}
