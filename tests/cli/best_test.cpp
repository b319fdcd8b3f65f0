// `best` through the real program. A command that prints its own figure makes each outcome certain.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

std::string sweep_of_times(std::string_view keys) {
  return fmt::format(
      "cases: [{{command: 'echo $(( MS * ${{SLOWER:-1}} ))', metric: {{regex: '(\\d+)', unit: ms}}, repeats: 2, "
      "env: {{MS: [30, 10, 20, 400]}}, {}}}]",
      keys);
}

std::string outcomes_of(const CliRun& run) {
  std::string text;
  for (const Json& result : run.json["cases"])
    text += result["status"].get<std::string>() + (result["best"] == true ? "* " : " ");
  return text;
}

TEST_CASE("the best row is the fastest within the limit") {
  const CliRun run = run_suite_text(sweep_of_times("best: time, limit: {min: 15, max: 100}"));
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(outcomes_of(run) == "pass excluded pass* excluded ");
  CHECK_THAT(run.out, Catch::Matchers::ContainsSubstring("2 passed, 2 excluded"));
}

TEST_CASE("a sweep fails if no row is within the limit") {
  const CliRun run = run_suite_text(sweep_of_times("best: time, limit: {max: 5}"));
  CHECK(run.code == 1);
  CHECK(outcomes_of(run) == "fail fail fail fail ");
}

TEST_CASE("an excluded row fails nothing against a baseline, and the others still do") {
  const ScratchFolder folder;
  const std::string suite = sweep_of_times("best: time, limit: {max: 100}");
  Json base = run_suite_text(suite).json;
  base["cases"][3]["values"] = {200, 200};
  base["cases"][3]["average"] = 200;
  const std::string file = folder.write("base.json", base.dump());
  const CliRun same = run_suite_text(suite, {"--baseline", file, "--junit", folder.path() / "junit.xml"});
  INFO(same.text());
  CHECK(same.code == 0);
  CHECK(outcomes_of(same) == "pass pass* pass excluded ");
  CHECK(file_text(folder.path() / "junit.xml").find("<failure") == std::string::npos);
  CHECK(run_suite_text(suite, {"--baseline", file}, {.environment = {{"SLOWER", "2"}}}).code == 1);
}

TEST_CASE("throughput counts the work, and time does not") {
  const CliRun run = run_suite_text(R"(
defaults: {op: matmul, m: [1, 256], n: 256, k: 256, threads: 1, time: 5ms, method: plain, max_error: off}
cases: [{best: time}, {best: throughput}])");
  CHECK(outcomes_of(run) == "pass* pass pass pass* ");
}

TEST_CASE("a command has a throughput only if its metric is a rate") {
  const CliRun run = run_suite_text(sweep_of_times("best: throughput"));
  CHECK(run.code == 2);
  CHECK_THAT(run.err, Catch::Matchers::ContainsSubstring("give it a `metric` that is a rate"));
}

}  // namespace
}  // namespace tbench::test
