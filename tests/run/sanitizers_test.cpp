#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <string>
#include <utility>

#include "base/process.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

#ifdef __SANITIZE_ADDRESS__

using namespace tbench;
using Catch::Matchers::ContainsSubstring;

namespace {

/// As a test that runs the kernel and looks at nothing, not even at the exit code.
ProcessOutput careless_test_of(const std::string& kernel) {
  const std::string library = test::build_folder() / "tests/run/libunsound_kernels.so";
  const std::string keys = "op: copy, shape: 8, threads: 1, method: plain, iterations: 1";
  ProcessSpec spec = test::tbench_spec({"run", "--case", fmt::format("{{{}, impl: '{}:{}'}}", keys, library, kernel)});
  spec.arguments.insert(spec.arguments.begin(),
                        {test::source_folder() / "tests/support/sanitized.sh", "sh", "-c", R"("$@" 2>&1; true)", "sh"});
  return run_process(spec);
}

}  // namespace

TEST_CASE("what a sanitizer finds in a worker fails the test that started it") {
  CHECK(careless_test_of("copy_that_is_sound").exit.ok());
  for (const auto& [kernel, finding] : {std::pair("copy_that_reads_freed_memory", "heap-use-after-free"),
                                        std::pair("copy_that_overflows", "__ubsan_handle_add_overflow"),
                                        std::pair("copy_that_leaks", "detected memory leaks")}) {
    const ProcessOutput output = careless_test_of(kernel);
    CHECK(output.exit.code == 1);
    CHECK_THAT(output.err, ContainsSubstring(finding));
  }
}

#endif
