# A kernel in Triton, and PyTorch's own, through the check.
name: triton
cases:
  - expr: silu(g) * u
    shape: 257x1023
    dtype: [f32, f16]
    impl: [torch, torch.compile, "${EXAMPLES}/with_triton.py:swiglu"]
