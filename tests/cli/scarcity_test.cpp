// A machine that is short of disk, memory or instructions.
#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "support/cli.hpp"
#include "support/files.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

/// Runs tbench in `folder`, from a shell that has run `limits`.
ProcessOutput under_limits(const std::string& limits, const std::vector<std::string>& arguments,
                           const ScratchFolder& folder) {
  ProcessSpec spec = tbench_spec(arguments, {.folder = folder.path()});
  spec.arguments.insert(spec.arguments.begin(), {"bash", "-c", limits + R"(; exec "$@")", "bash"});
  return run_process(spec);
}

std::string many(std::string_view text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

}  // namespace

TEST_CASE("a disk that fills up part-way leaves the finished cases in a valid file, to be resumed") {
  const ScratchFolder folder;
  // The second case waits until the first is saved, and its own result does not fit.
  folder.write("suite.yaml", fmt::format("defaults: {{repeats: 1, timeout: 1min}}\n"
                                         "cases: [{{command: 'true'}}, {{name: long, env: {{A: {}}}, "
                                         "command: 'until grep -q samples results.json; do sleep 0.05; done'}}]",
                                         many("a", 40'000)));
  const ProcessOutput full =
      under_limits("trap '' XFSZ; ulimit -f 32", {"run", "suite.yaml", "--json", "results.json"}, folder);
  INFO(full.err);
  CHECK(full.exit.code == 3);
  CHECK_THAT(full.err, ContainsSubstring("cannot write results.json"));
  CHECK_THAT(full.out, ContainsSubstring("2 passed"));
  const auto saved = [&] { return Json::parse(file_text(folder.path() / "results.json")); };
  CHECK(saved()["complete"] == false);
  CHECK(saved()["cases"].size() == 1);

  CHECK(tbench_cli({"run", "suite.yaml", "--json", "results.json", "--resume"}, {.folder = folder.path()}).code == 0);
  CHECK(saved()["cases"].size() == 2);
}

TEST_CASE("a suite that would grow without bound is refused within 200 MB") {
#ifdef __SANITIZE_ADDRESS__
  SKIP("ASan cannot start under a limit on memory");
#endif
  std::string laughs = "x-0: &a0 [a]\n";
  for (int i = 1; i < 12; ++i)
    laughs += fmt::format("x-{0}: &a{0} [{1}a]\n", i, many(fmt::format("*a{}, ", i - 1), 10));
  const std::pair<std::string, const char*> rows[] = {
      {laughs, "limit of 64 MB"},
      {"cases: &all [*all]", "refers to itself"},
      {"include: suite.yaml", "includes itself"},
      {"cases: " + many("[", 4'000'000), "limit of 64 levels"},
      {"cases:\n" + many("- {op: relu, shape: 8}\n", 100'001), "limit of 100,000 cases"},
      {fmt::format("cases: [{{op: matmul, m: [{0}1], n: [{0}1], k: [{0}1]}}]", many("1, ", 999)),
       "limit of 100,000 cases"},
  };
  const ScratchFolder folder;
  for (const auto& [text, cause] : rows) {
    folder.write("suite.yaml", text);
    const ProcessOutput plan = under_limits("ulimit -d 200000", {"plan", "suite.yaml"}, folder);
    CHECK(plan.exit.code == 2);
    CHECK_THAT(plan.err, ContainsSubstring(cause));
  }
}

#ifdef __x86_64__
TEST_CASE("a dtype that the CPU lacks is declined, or draws a warning that names the kernel") {
  // Neither set has half-precision arithmetic; with the second, oneDNN emulates bf16.
  const bool optional = GENERATE(false, true);
  const std::string cases =
      "{op: [matmul, conv2d], m: 8, n: 8, k: 8, shape: 1x4x8x8, filters: 4, kernel: 3, "
      "dtype: [bf16, f16], isa: [avx2, avx512]}";
  const CliRun plan = tbench_json({"plan", "--set", fmt::format("optional={}", optional), "--case", cases});
  INFO(plan.text());
  REQUIRE(plan.json["cases"].size() == 8);
  for (const Json& result : plan.json["cases"]) {
    if (result["status"] == "planned") {
      CHECK_THAT(result["warnings"].dump(), ContainsSubstring(result["placement"].back()["kernel"].get<std::string>()));
    } else {
      CHECK(result["status"] == (optional ? "skipped" : "error"));
      CHECK_THAT(result["reason"].get<std::string>(),
                 ContainsSubstring("no " + result["params"]["dtype"].get<std::string>()));
    }
  }
}
#endif
