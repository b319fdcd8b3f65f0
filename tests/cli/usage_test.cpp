#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "support/cli.hpp"
#include "support/files.hpp"

using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;
using Arguments = std::vector<std::string>;

TEST_CASE("`--version` names the libraries") {
  const CliRun run = tbench_cli({"--version"});
  CHECK(run.code == 0);
  CHECK_THAT(run.out, ContainsSubstring("tbench 1.") && ContainsSubstring("oneDNN 3."));
}

TEST_CASE("help has examples, and goes to stdout") {
  const Arguments arguments = GENERATE(Arguments{"--help"}, Arguments{"run", "-h"}, Arguments{"help", "plan"});
  const CliRun run = tbench_cli(arguments);
  CHECK(run.code == 0);
  CHECK_THAT(run.out, ContainsSubstring("Usage: tbench ") && ContainsSubstring("Examples:\n  tbench "));
}

TEST_CASE("bad usage is 2, with a remedy") {
  const auto [arguments, message] = GENERATE(table<Arguments, std::string>({
      {Arguments{}, "Commands:"},
      {{"rnu"}, "did you mean run?"},
      {{"suite.yaml"}, "`tbench run suite.yaml`"},
      {{"run"}, "--case"},
      {{"run", "--jsno", "out.json"}, "did you mean --json?"},
      {{"list"}, "`tbench plan SUITE`"},
      {{"diff", "a.json", "b.json"}, "`tbench compare`"},
      {{"run", "quick", "--threads", "4"}, "--set threads=VALUE"},
      {{"plan", "quick", "--batch-size=4"}, "--set batch=4"},
      {{"run", "quick", "-o", "out.json"}, "--json FILE"},
      {{"run", "quick", "-k", "conv"}, "--filter"},
      {{"run", "quick", "--benchmark_filter=conv"}, "--filter"},
      {{"run", "quick", "--dry-run"}, "`tbench plan`"},
      {{"run", "quick", "--set", "num_threads=1"}, "did you mean threads?"},
      {{"run", "--json"}, "--json"},
      {{"run", "--format", "xml"}, "autotest"},
      {{"run", "quick", "--device", "cpu", "--set", "device=cuda"}, "--device cpu contradicts --set device=cuda"},
      {{"run", "quick", "--set", "repeats=1", "--repeats", "5"}, "--repeats 5 contradicts"},
      {{"run", "absent.yaml"}, "absent.yaml"},
      {{"run", "--case", "{command: 'true'}", "--hosts", "a:2"}, "`ranks`"},
  }));
  const CliRun run = tbench_cli(arguments);
  INFO(run.text());
  CHECK(run.code == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, ContainsSubstring(message));
}

TEST_CASE("an output that cannot be written, or is the suite, is refused before anything runs") {
  const ScratchFolder folder;
  const std::string text = "cases: [{command: touch ran}]\n";
  const auto suite = folder.write("suite.yaml", text);
  std::filesystem::create_symlink(suite, folder.path() / "link.json");
  Arguments arguments =
      GENERATE(Arguments{"--json", "suite.yaml"}, Arguments{"--json", "link.json"}, Arguments{"--csv", "."},
               Arguments{"--junit", "suite.yaml/out.xml"}, Arguments{"--save-tensors", "suite.yaml"},
               Arguments{"--set", "log=suite.yaml"}, Arguments{"--set", "log=same", "--json", "same"},
               Arguments{"--json", "same", "--csv", "./same"});
  arguments.insert(arguments.begin(), {"run", "suite.yaml"});
  const CliRun run = tbench_cli(arguments, {.folder = folder.path()});
  INFO(run.text());
  CHECK(run.code == 2);
  CHECK(file_text(suite) == text);
  CHECK_FALSE(std::filesystem::exists(folder.path() / "ran"));
}
