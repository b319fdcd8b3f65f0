// Which way a command's metric is better.
#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Runs a command that prints `value`, in `folder`.
CliRun run_metric(const ScratchFolder& folder, std::string_view keys, int value, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"run", "--case",
                               fmt::format("{{command: touch ran; echo $VALUE, metric: {{regex: (.+), {}}}}}", keys)});
  return tbench_cli(flags, {{{"VALUE", std::to_string(value)}}, folder.path()});
}

TEST_CASE("a doubled value is slower or faster by its unit, unless `better` says otherwise") {
  const auto [keys, code] = GENERATE(table<std::string, int>(
      {{"unit: ms", 1}, {"unit: MB", 1}, {"unit: tokens/s", 0}, {"unit: s, better: higher", 0}, {"better: lower", 1}}));
  const ScratchFolder folder;
  run_metric(folder, keys, 30, {"--json", "base.json"});
  const CliRun run = run_metric(folder, keys, 60, {"--baseline", "base.json"});
  INFO(run.text());
  CHECK(run.code == code);
  CHECK_THAT(run.out, ContainsSubstring(code == 1 ? "1 slower" : "1 faster"));
}

TEST_CASE("a gate refuses a metric of unknown direction, before anything runs") {
  const ScratchFolder folder;
  CHECK(run_metric(folder, "unit: points", 30, {"--json", "a.json"}).code == 0);
  run_metric(folder, "unit: points", 60, {"--json", "b.json"});
  std::filesystem::remove(folder.path() / "ran");
  const std::string race =
      "cases: [{command: echo $N, env: [{N: 1}, {N: 2}], versus: {env: {N: 1}}, metric: {regex: (.+)}}]";
  for (const CliRun& run :
       {run_metric(folder, "unit: points", 60, {"--baseline", "a.json"}),
        tbench_cli({"run", "--case", "{command: date, metric: {regex: (.+)}}", "--hosts", "a,b"},
                   {{{"PRTE_MCA_plm_ssh_agent", "false"}, {"OMPI_MCA_plm_rsh_agent", "false"}}}),
        tbench_cli({"compare", "a.json", "b.json", "--max-regression", "5%"}, {.folder = folder.path()}),
        run_suite_text(race, {"--set", "max_regression=5%"})}) {
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("`better: higher` or `better: lower`"));
  }
  CHECK_FALSE(exists(folder.path() / "ran"));

  CHECK_THAT(tbench_cli({"compare", "a.json", "b.json"}, {.folder = folder.path()}).out, ContainsSubstring("1 unsure"));
  CHECK_FALSE(run_suite_text(race).result(1).contains("speedup"));
  const CliRun told = run_metric(folder, "unit: points, better: higher, decimal: point", 60, {"--baseline", "a.json"});
  CHECK_THAT(told.out, ContainsSubstring("1 faster"));
}

TEST_CASE("the direction of a result of version 1 is read again from its unit") {
  const std::string stored = source_folder() / "tests/report/data/version-1-commands";
  const CliRun report = tbench_json({"report", stored + ".json"});
  CHECK(report.result(0)["better"] == "lower");
  CHECK(report.result(1)["better"] == "higher");
  CHECK(report.result(2)["better"] == nullptr);
  CHECK(std::abs(report.result(4)["speedup"]["ratio"].get<double>() - 0.5) < 1e-9);

  const CliRun run = tbench_json(
      {"run", stored + ".yaml", "--filter", "latency", "--filter", "uptime", "--baseline", stored + ".json"},
      {{{"VALUE", "20"}, {"TOKEN", "swordfish"}}});
  INFO(run.text());
  CHECK(run.result(0)["gate"] == "regression");
  CHECK_THAT(run.out, ContainsSubstring("1 slower") && ContainsSubstring("1 faster"));
}

}  // namespace
}  // namespace tbench::test
