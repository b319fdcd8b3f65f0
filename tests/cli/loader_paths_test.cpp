// LD_PRELOAD and LD_LIBRARY_PATH in a case's `env`, whose mistakes the dynamic loader would pass over.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr std::string_view kOpCase = "op: relu, shape: 8, threads: 1, method: plain, iterations: 1";
constexpr std::string_view kCommandCase = "command: 'true'";

CliRun run_with_env(std::string_view keys, std::string_view variables) {
  const ScratchFolder folder;
  folder.write("text.so", "no library");
  // A sanitized build refuses to start behind a preloaded library unless it is told not to.
  return tbench_json(
      {"run", "--case",
       fmt::format("{{{}, repeats: 1, env: {{ASAN_OPTIONS: verify_asan_link_order=0, {}}}}}", keys, variables)},
      {.folder = folder.path()});
}

TEST_CASE("a library that cannot be preloaded is an error") {
  const auto [keys, library, reason] = GENERATE(table<std::string_view, std::string, std::string>({
      {kOpCase, "./absent.so", "./absent.so, which is not a file"},
      {kOpCase, "libm.so.6 ./text.so", "./text.so, which could not be loaded"},
      {kOpCase, "libabsent.so", "libabsent.so, which could not be loaded"},
      {kCommandCase, "libm.so.6:./absent.so", "./absent.so, which is not a file"},
      {kCommandCase, "./text.so", "could not be loaded"},
  }));
  const CliRun run = run_with_env(keys, fmt::format("LD_PRELOAD: '{}'", library));
  INFO(run.text());
  CHECK(run.code == 3);
  CHECK_THAT(run.result()["reason"].dump(), ContainsSubstring(reason));
}

TEST_CASE("a library that can be preloaded runs, and a command's setup may make it") {
  CHECK(run_with_env(kOpCase, "LD_PRELOAD: libutil.so.1").code == 0);
  CHECK(run_with_env("command: 'true', setup: 'cp \"" + test_kernel_library().string() + "\" made.so'",
                     "LD_PRELOAD: ./made.so")
            .code == 0);
}

TEST_CASE("a folder of libraries that is not there is a warning") {
  const CliRun run = run_with_env(GENERATE(kOpCase, kCommandCase), "LD_LIBRARY_PATH: '.:./absent'");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK_THAT(run.result()["warnings"].dump(),
             ContainsSubstring("names ./absent, which is not a folder") && !ContainsSubstring("names ., "));
}

TEST_CASE("it is an error where no folder is there, or not the first of a race") {
  const std::string_view keys = GENERATE(kOpCase, kCommandCase);
  CHECK(run_with_env(keys, "LD_LIBRARY_PATH: ./absent").code == 3);
  const CliRun race =
      run_suite_text(fmt::format("cases: [{{{}, repeats: 1, env: [{{LD_LIBRARY_PATH: /}}, {{LD_LIBRARY_PATH: "
                                 "'/absent:/'}}], versus: {{env: {{LD_LIBRARY_PATH: /}}}}}}]",
                                 keys));
  INFO(race.text());
  CHECK(race.result(0)["status"] == "pass");
  CHECK_THAT(race.result(1)["reason"].dump(), ContainsSubstring("other libraries would be timed"));
}

}  // namespace
}  // namespace tbench::test
