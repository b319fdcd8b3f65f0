# The id holds `${KERNEL}` as written, so two builds of the library are one case.
name: slowed
cases:
  - {op: matmul, m: 100, n: 64, k: 64, threads: 1, impl: "${KERNEL}:matmul"}
