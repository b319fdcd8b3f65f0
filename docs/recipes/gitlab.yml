# Both jobs expect tbench on the runner's PATH. benchmarks.yaml says how to build.

variables:
  GIT_DEPTH: "0"

# Races a merge request against its base, on any runner.
gate:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - tbench run benchmarks.yaml --against "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --junit junit.xml --html report.html
  retry: # only when the machine was too noisy to tell
    max: 2
    exit_codes: 4
  artifacts:
    when: always
    expose_as: benchmarks
    paths: [report.html]
    reports:
      junit: junit.xml

# Measures each commit of the default branch, and publishes the trend.
history:
  tags: [benchmark] # runners of one kind
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  resource_group: history
  cache:
    key: tbench-history
    paths: [results]
    when: always
  script:
    - make
    - tbench run benchmarks.yaml --allow-noisy --json "results/$CI_COMMIT_SHA.json"
  after_script:
    - tbench history results --html history.html
  artifacts:
    when: always
    paths: [history.html]
