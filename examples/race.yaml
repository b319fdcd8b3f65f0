# Two kernels of one's own against oneDNN. From the top of the checkout:
#
#   cc -O3 -march=native -shared -fPIC -Iinclude examples/*.c -o examples/libmine.so
#   scripts/tbench run examples/race.yaml
name: race
defaults:
  threads: 1
  versus: {impl: onednn}
cases:
  - op: relu
    shape: 64x256
    impl: [onednn, ./libmine.so:my_relu]
  - op: linear
    shape: [6x256, 192x256]
    features: 256
    impl: [onednn, ./libmine.so:my_linear]
