# What fusion gains: an expression in one pass over memory, against a kernel and a temporary for each node.
name: fusion
defaults:
  shape: 1024x1024
  threads: 1
  fuse: [false, true]
  versus: {fuse: false}
cases:
  - expr:
      - hardswish(x) + 1
      - sigmoid(x) + 1
      - reciprocal(x) + 1
      - neg(x) + 1
      - relu(x) + 1
      - isnan(x) + 1
      - log(x) + 1
      - log10(x) + 1
      - log1p(x) + 1
      - log2(x) + 1
      - exp(x) + 1
      - expm1(x) + 1
      - erf(x) + 1
      - erfc(x) + 1
      - cos(x) + 1
      - sin(x) + 1
      - tan(x) + 1
      - acos(x) + 1
      - asin(x) + 1
      - cosh(x) + 1
      - sinh(x) + 1
      - atan(x) + 1
      - tanh(x) + 1
      - sqrt(x) + 1
      - rsqrt(x) + 1
      - abs(x) + 1
      - ceil(x) + 1
      - floor(x) + 1
  - name: gelu_tanh
    expr: 0.5 * x * (1 + tanh(0.7978845608 * (x + 0.044715 * x * x * x)))
  - name: lstm_cell
    expr: sigmoid(f) * c + sigmoid(i) * tanh(g)
