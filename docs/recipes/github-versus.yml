# Races a pull request's build against that of its base, on whatever runner it gets. The suite is race.yaml.
name: race

on: pull_request

permissions:
  contents: read

jobs:
  race:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          path: new
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old

      - name: Install tbench, from an archive that scripts/package made
        env:
          ARCHIVE: ${{ vars.TBENCH_ARCHIVE_URL }}
        run: |
          mkdir "$RUNNER_TEMP/tbench"
          curl --fail --location "$ARCHIVE" | tar -xJ --strip-components=1 -C "$RUNNER_TEMP/tbench"
          echo "$RUNNER_TEMP/tbench/bin" >>"$GITHUB_PATH"

      - name: Build both
        run: make -C old && make -C new

      - name: Race them, and try again if the machine was noisy
        env:
          OLD: ${{ github.workspace }}/old
          NEW: ${{ github.workspace }}/new
        run: |
          for attempt in 1 2 3; do
            echo "Attempt $attempt"
            code=0
            tbench run new/race.yaml --markdown summary.md --html report.html || code=$?
            [ "$code" = 4 ] || break
          done
          if [ -e summary.md ]; then cat summary.md >>"$GITHUB_STEP_SUMMARY"; fi
          exit "$code"

      - name: Publish the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: tbench-report
          path: report.html
