# What tbench itself costs, in time and memory: scripts/tbench run benchmarks/scale.yaml
name: scale
defaults:
  env: {TBENCH: "${TBENCH:-../build/bin/tbench}"}
  cwd: .
  repeats: 1
cases:
  - name: plan 10,000 relus
    command: >
      "$TBENCH" plan --case "{op: relu, shape: [$(seq -s, -f %gx64 10000)]}"
  - name: plan 10,000 matmuls
    command: >
      "$TBENCH" plan --case "{op: matmul, m: [$(seq -s, 100)], n: [$(seq -s, 100)], k: 64}"
  - name: plan 100,000 matmuls
    command: >
      "$TBENCH" plan --case "{op: matmul, m: [$(seq -s, 1000)], n: [$(seq -s, 100)], k: 64}"
  - name: run and save 100 trivial cases
    command: >
      results=$(mktemp) && trap 'rm "$results"' EXIT &&
      "$TBENCH" run --json "$results"
      --case "{op: relu, shape: [$(seq -s, -f %gx4 100)], threads: 1, iterations: 1, method: plain, max_error: off}"
  - name: read a log of 2 GB
    command: >
      "$TBENCH" run --repeats 1
      --case "{command: 'yes step 12, loss 0.5 | head -c 2000000000; echo; echo rate 5', metric: {regex: 'rate (.)'}}"
