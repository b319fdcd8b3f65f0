# Two builds of one kernel, timed in turns. $OLD and $NEW are the folders that hold them.
name: race
cases:
  - op: matmul
    m: [64, 256]
    n: 256
    k: 256
    threads: 1
    impl: ["${OLD}/libmine.so:matmul", "${NEW}/libmine.so:matmul"]
    versus: {impl: "${OLD}/libmine.so:matmul"}
    max_regression: 3%
