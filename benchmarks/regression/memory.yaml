# A case that lives in the cache which neighbours share.
name: memory
cases:
  - {op: relu, shape: 3000x1000, threads: 1}
