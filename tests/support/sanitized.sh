#!/bin/sh
# sanitized.sh COMMAND... runs a test, and fails if a sanitizer finds something in any process that the test starts.
# The exit code alone would not tell: tbench outlives its workers, and many tests expect one to fail.
set -u
findings=$(mktemp -d)
trap 'rm -rf "$findings"' EXIT

# Tests raise SIGSEGV and ask for too much memory on purpose, and must see what a user sees.
export ASAN_OPTIONS="log_path='$findings/process':handle_abort=1:handle_segv=0:allocator_may_return_null=1"
# Beside ASan, GCC's UBSan writes only to stderr. So it aborts, and ASan logs where.
export UBSAN_OPTIONS="log_path='$findings/process':abort_on_error=1"
export LSAN_OPTIONS="suppressions='${0%/*}/foreign_leaks.txt':print_suppressions=0"
# Open MPI would rewrite the first instructions of mmap, which are ASan's here.
export OMPI_MCA_memory=^patcher

"$@"
code=$?
if grep -rqs '^SUMMARY: ' "$findings"; then
  cat "$findings"/* >&2
  exit 1
fi
exit $code
