#!/usr/bin/env bash
# Holds the project's suites, and stored and fresh results, against `tbench schema`. Runs in the project's root.
set -euo pipefail

tbench=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
for kind in suite results; do "$tbench" schema "$kind" >"$scratch/$kind.schema.json"; done

# accept KIND FILE...
accept() { check-jsonschema --schemafile "$scratch/$1.schema.json" "${@:2}" >"$scratch/log" || fail "$(<"$scratch/log")"; }

# refuse KIND DOCUMENT...: each must break the schema, which is more than that the validator fails.
refuse() {
  local kind=$1 document files=() file
  for document in "${@:2}"; do
    files+=("$scratch/bad-$kind-${#files[@]}.yaml")
    printf '%s\n' "$document" >"${files[-1]}"
  done
  check-jsonschema --schemafile "$scratch/$kind.schema.json" "${files[@]}" >"$scratch/log" || true
  for file in "${files[@]}"; do
    grep -qF "$file::" "$scratch/log" || fail "the $kind schema does not refuse $(<"$file")"
  done
}

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

check-jsonschema --quiet --check-metaschema "$scratch"/*.schema.json

"$tbench" init - >"$scratch/starter.yaml"
mapfile -d '' suites < <(git ls-files -z '*.yaml' ':!tests/fuzz')
accept suite "${suites[@]}" "$scratch/starter.yaml"
refuse suite \
  '{name: no cases}' \
  '{cases: [{op: relu, shape: 8}], threads: 1}' \
  '{cases: [{op: rellu, shape: 8}]}' \
  '{cases: [{op: relu, shape: 8, filters: 4}]}' \
  '{cases: [{op: relu, shape: 8, max_error: 5}]}' \
  '{cases: [{op: relu, shape: 8, time: 100}]}' \
  '{cases: [{op: matmul, m: [64, 0], n: 8, k: 8}]}' \
  '{cases: [{op: relu, each: [{shpae: 8}]}]}' \
  '{cases: [{graph: {inputs: {x: 8}, nodes: [{name: a}]}}]}' \
  '{cases: [{command: date, metric: {unit: ms}}]}'

# A case of every status but `wrong` and `noisy`, with a speed-up and a profile. The error makes each exit code non-zero.
cases=(--set patience=0s --set time=1ms --max-error off --case "[
  {expr: sigmoid(x) + 1, shape: 64, fuse: [false, true], versus: {fuse: false}},
  {op: relu, shape: 64, dtype: tf32, optional: [false, true]},
  {command: echo 5, metric: {regex: '(.)'}, limit: {min: 6}}]")
"$tbench" run "${cases[@]}" --profile --json "$scratch/run.json" &>/dev/null || (($? == 1))
"$tbench" plan "${cases[@]}" --json "$scratch/plan.json" &>/dev/null || (($? == 3))
accept results tests/report/data/version-*.json "$scratch/run.json" "$scratch/plan.json"
refuse results \
  '{format: tbench-comparison, version: 1, cases: []}' \
  '{format: tbench-results, version: 1, cases: [{id: a, status: ok}]}' \
  '{format: tbench-results, version: 1, cases: [{id: a, status: pass, values: [fast]}]}'
