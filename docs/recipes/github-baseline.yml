# Keeps the default branch's results as a baseline, and gates pull requests on it.
name: benchmarks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    # A baseline holds only on one kind of machine. On hosted runners, which differ, race two builds instead.
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4

      - name: Fetch the newest baseline
        if: github.event_name == 'pull_request'
        uses: actions/cache/restore@v4
        with:
          path: baseline.json
          key: tbench-baseline-${{ github.event.pull_request.base.sha }}
          restore-keys: tbench-baseline-

      - name: Measure and gate, and try again if the machine was noisy
        run: |
          gate=()
          if [ -e baseline.json ]; then gate=(--baseline baseline.json); else echo "::notice::No baseline to gate on"; fi
          for attempt in 1 2 3; do
            echo "Attempt $attempt"
            code=0
            tbench run benchmarks.yaml "${gate[@]}" --json results.json --junit junit.xml \
              --markdown summary.md --html report.html || code=$?
            [ "$code" = 4 ] || break
          done
          if [ -e summary.md ]; then cat summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$code"

      - name: Publish the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tbench-report
          path: |
            report.html
            results.json
            junit.xml

      - name: Make these results the baseline
        if: github.event_name == 'push'
        run: cp results.json baseline.json

      - if: github.event_name == 'push'
        uses: actions/cache/save@v4
        with:
          path: baseline.json
          key: tbench-baseline-${{ github.sha }}
