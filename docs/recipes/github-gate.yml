# Races a pull request against its base, on whatever runner it gets. benchmarks.yaml says how to build.
name: benchmarks

on: pull_request

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # HEAD is then the pull request merged into its base, and HEAD^ that base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2

      - name: Install tbench, from an archive that scripts/package made
        env:
          ARCHIVE: ${{ vars.TBENCH_ARCHIVE_URL }}
        run: |
          mkdir "$RUNNER_TEMP/tbench"
          curl --fail --location "$ARCHIVE" | tar -xJ --strip-components=1 -C "$RUNNER_TEMP/tbench"
          echo "$RUNNER_TEMP/tbench/bin" >>"$GITHUB_PATH"

      - run: tbench run benchmarks.yaml --against HEAD^ --markdown "$GITHUB_STEP_SUMMARY"
