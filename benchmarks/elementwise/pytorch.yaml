# Each elementwise op against PyTorch eager: alone, and with an addition that tbench fuses.
#   benchmarks/peers/run benchmarks/elementwise/pytorch.yaml --filter 'alone*'
name: elementwise-against-pytorch
defaults:
  shape: 1024x1024
  threads: 1
  impl: [torch, auto]
  versus: {impl: torch}
cases:
  - name: alone
    op: [hardswish, sigmoid, reciprocal, neg, relu, isnan, log, log10, log1p, log2, exp, expm1, erf, erfc, cos, sin,
         tan, acos, asin, cosh, sinh, atan, tanh, sqrt, rsqrt, abs, ceil, floor]
  - name: fused
    expr: [hardswish(x) + 1, sigmoid(x) + 1, reciprocal(x) + 1, neg(x) + 1, relu(x) + 1, isnan(x) + 1, log(x) + 1,
           log10(x) + 1, log1p(x) + 1, log2(x) + 1, exp(x) + 1, expm1(x) + 1, erf(x) + 1, erfc(x) + 1, cos(x) + 1,
           sin(x) + 1, tan(x) + 1, acos(x) + 1, asin(x) + 1, cosh(x) + 1, sinh(x) + 1, atan(x) + 1, tanh(x) + 1,
           sqrt(x) + 1, rsqrt(x) + 1, abs(x) + 1, ceil(x) + 1, floor(x) + 1]
