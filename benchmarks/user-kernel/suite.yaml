# How finely a user's kernel is timed. relu_spins takes $SPIN_US microseconds.
name: user-kernel
defaults:
  shape: 1
  threads: 1
cases:
  - name: next_to_nothing
    op: relu
    impl: ${KERNELS}:relu
    limit: {max: 0.03}
  - name: spin
    op: relu
    impl: ${KERNELS}:relu_spins
    limit: {min: 100, max: 101}
  - name: identical
    op: relu
    impl: ${KERNELS}:relu_spins
    env: [{SIDE: old}, {SIDE: new}]
    versus: {env: {SIDE: old}}
    max_regression: 1%
  - name: slower # must fail
    op: relu
    impl: ${KERNELS}:relu_spins
    env: [{SPIN_US: 100}, {SPIN_US: 102}]
    versus: {env: {SPIN_US: 100}}
    max_regression: 1%
