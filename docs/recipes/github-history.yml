# Measures each commit of the default branch, keeps the results on the runner, and publishes the trend.
name: history

on:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  history:
    # Runs compare only on one kind of machine, and this one keeps its home folder.
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # so that results know how many commits lie between them

      - run: make
      - run: tbench run benchmarks.yaml --allow-noisy --json "$HOME/results/$GITHUB_SHA.json"

      - if: ${{ !cancelled() }}
        run: tbench history "$HOME/results" --markdown "$GITHUB_STEP_SUMMARY" --html history.html

      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tbench-history
          path: history.html
