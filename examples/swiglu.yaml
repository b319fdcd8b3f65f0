# Kernels in Python against eager PyTorch and tbench's own. python3 needs PyTorch, and torch.compile a C++ compiler.
#
#   scripts/tbench run examples/swiglu.yaml
#   scripts/tbench run examples/swiglu.yaml --filter 'swiglu*' --set impl=examples/fused.py:faulty_swiglu   # wrong
name: swiglu
defaults:
  threads: 1
cases:
  - name: swiglu
    expr: silu(g) * u
    shape: 256x1024
    impl: [torch, auto, ./fused.py:swiglu]
    versus: {impl: torch}
  - function: [./fused.py:naive, ./fused.py:add_rmsnorm]
    inputs: {x: 256x4096, residual: 256x4096, scale: 4096}
    reference: ./fused.py:naive
    versus: {function: ./fused.py:naive}
