# The linters of .ci/run.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0 # the built-in headers that clang-tidy needs
  - ruff=0.16.9
  - mypy=2.3.0
  - shellcheck=0.11.0
  - actionlint=1.7.12
  - check-jsonschema=0.35.0
