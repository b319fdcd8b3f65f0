# The vector kernel of each elementwise op against a scalar libm call. A speed-up near 1 on a transcendental op
# means that the vector math was lost.
name: single-ops
defaults:
  shape: 1024x1024
  threads: 1
cases:
  - op: [hardswish, sigmoid, reciprocal, neg, relu, isnan, log, log10, log1p, log2, exp, expm1, erf, erfc,
         cos, sin, tan, acos, asin, cosh, sinh, atan, tanh, sqrt, rsqrt, abs, ceil, floor]
    impl: [libm, simd]
    versus: {impl: libm}
