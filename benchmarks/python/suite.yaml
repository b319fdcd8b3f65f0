# How finely a Python function is timed. `spin` takes $SPIN_US microseconds.
name: python
defaults: {threads: 1}
cases:
  - {function: ./known.py:nothing, limit: {max: 1us}}
  - {function: ./known.py:spin, limit: {min: 198us, max: 202us}}
  - name: identical
    function: ./known.py:spin
    env: [{SIDE: old}, {SIDE: new}]
    versus: {env: {SIDE: old}}
    max_regression: 1%
  - name: slower # must fail
    function: ./known.py:spin
    env: [{SPIN_US: 200}, {SPIN_US: 204}]
    versus: {env: {SPIN_US: 200}}
    max_regression: 1%
