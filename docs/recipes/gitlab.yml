# Two ways to gate a merge request; keep one. Both expect tbench on the runner's PATH.

.tbench:
  retry: # only when the machine was noisy
    max: 2
    exit_codes: 4
  artifacts:
    when: always
    expose_as: benchmarks
    paths: [report.html, results.json]
    reports:
      junit: junit.xml

# Against the results of this job on the default branch.
baseline:
  extends: .tbench
  tags: [benchmark] # runners of one kind
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - |
      set --
      if [ "$CI_PIPELINE_SOURCE" = merge_request_event ]; then
        curl --fail --location --output baseline.json \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_DEFAULT_BRANCH/raw/results.json?job=$CI_JOB_NAME&job_token=$CI_JOB_TOKEN"
        set -- --baseline baseline.json
      fi
      tbench run benchmarks.yaml "$@" --json results.json --junit junit.xml --html report.html

# Against a build of the merge request's base, in one run. The suite is race.yaml.
race:
  extends: .tbench
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      OLD=$(mktemp -d) NEW=$PWD
      export OLD NEW
      git fetch origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
      git archive "$CI_MERGE_REQUEST_DIFF_BASE_SHA" | tar -x -C "$OLD"
      make -C "$OLD"
      make -C "$NEW"
      tbench run race.yaml --json results.json --junit junit.xml --html report.html
