# Matrix products against PyTorch's, which are MKL's:
#   benchmarks/peers/run benchmarks/peers/products.yaml
name: products-against-mkl
defaults: {op: matmul, impl: [torch, auto], versus: {impl: torch}, threads: 1}
cases:
  - {m: 64, n: 64, k: 64}
  - {m: 1024, n: 1024, k: 1024}
  - {m: [1, 8, 32], n: 2048, k: 2048, transpose_b: [false, true]}
  - {m: 2048, n: [1, 32], k: 2048}
  - {m: 2048, n: 2048, k: 32}
  - {m: 64, n: 64, k: 16384, transpose_a: true}
