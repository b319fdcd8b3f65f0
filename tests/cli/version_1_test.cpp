// What users made with version 1 must go on working. If a test here fails, mend the product and never the files.

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string stored(std::string_view name) { return source_folder() / "tests/report/data" / name; }

/// `now` may have gained keys.
void check_keeps(const Json& now, const Json& then) {
  const Json flat = now.flatten(), old = then.flatten();
  for (const auto& item : old.items()) {
    CAPTURE(item.key());
    if (!flat.contains(item.key()) || flat[item.key()] != item.value()) FAIL("this value was lost or changed");
  }
}

TEST_CASE("kernels of version 1 run, as they were built and when built again") {
  const std::string library = GENERATE("libtbench_version_1_kept.so", "libtbench_version_1_rebuilt.so");
  const ScratchFolder folder;
  folder.write("libmine.so", file_text(test_kernel_library().replace_filename(library)));
  const auto suite = folder.write("suite.yaml", file_text(source_folder() / "tests/kernels/version-1/suite.yaml"));
  const auto log = folder.write("log", "");
  const CliRun run = tbench_json({"run", suite}, {.environment = {{"KERNEL_LOG", log}}});
  INFO(library << run.text());
  REQUIRE(run.json["cases"].size() == 14);
  for (const Json& result : run.json["cases"]) {
    CHECK(result["status"] == result["name"]);
    if (result["status"] == "pass") CHECK(result["check"]["status"] == "ok");
  }
  CHECK_THAT(run.result(13)["reason"].dump(), ContainsSubstring("returned 2"));
  CHECK(file_text(log) == "prepare\ndestroy\n");
}

TEST_CASE("results of version 1 open whole in report and compare") {
  const std::string file = stored("version-1.json");
  const CliRun report = tbench_json({"report", file});
  CHECK_THAT(report.out, ContainsSubstring("FAIL: 7 cases, 4 passed, 1 failed, 1 in error, 1 skipped"));
  check_keeps(report.json, Json::parse(file_text(file)));

  const CliRun compare = tbench_cli({"compare", file, file, "--max-regression", "50%"});
  CHECK_THAT(compare.out, ContainsSubstring("PASS: 7 same, geometric mean 1.00x"));
}

TEST_CASE("results of version 1 keep their verdict against a baseline") {
  const std::string file = stored("version-1-gated.json");
  const CliRun report = tbench_json({"report", file});
  CHECK_THAT(report.out,
             ContainsSubstring("FAIL: 2 cases, 1 passed, 1 failed; against the baseline 1 missing, 1 slower"));
  check_keeps(report.json, Json::parse(file_text(file)));
}

TEST_CASE("results of version 1 serve as a baseline") {
  const std::string file = stored("version-1.json"), suite = stored("version-1.yaml");
  const Json then = Json::parse(file_text(file));
  const CliRun plan = tbench_json({"plan", suite});
  for (size_t i = 0; i < then["cases"].size(); ++i) CHECK(plan.result(i)["id"] == then["cases"][i]["id"]);

  const CliRun run = tbench_cli({"run", suite, "--baseline", file, "--filter", "rate"});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK_THAT(run.out, ContainsSubstring("against the baseline 1 same, geometric mean 1.00x"));
}

TEST_CASE("a run of version 1 is resumed") {
  const std::string suite = stored("version-1.yaml");
  Json cut = Json::parse(file_text(stored("version-1.json")));
  cut["machine"] = tbench_json({"run", suite, "--filter", "rate"}).json["machine"];
  cut["complete"] = false;
  cut["cases"].erase(6);
  const ScratchFolder folder;
  const auto file = folder.write("results.json", cut.dump());

  const CliRun run = tbench_cli({"run", suite, "--json", file, "--resume"});
  INFO(run.text());
  const Json whole = Json::parse(file_text(file));
  CHECK(whole["complete"] == true);
  REQUIRE(whole["cases"].size() == 7);
  check_keeps(whole["cases"], cut["cases"]);
}

}  // namespace
}  // namespace tbench::test
