#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>
#include <string>

#include "base/process.hpp"
#include "graph/op.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The script, with a shell script in place of tbench, and a Python that has NVIDIA's wheels but no PyTorch.
struct Qualification {
  explicit Qualification(const std::string& tbench) {
    const ScratchFolder folder;
    const auto script = [&](const char* name, const std::string& text) {
      const auto path = folder.write(name, "#!/bin/sh\n" + text + "\n");
      std::filesystem::permissions(path, std::filesystem::perms::owner_all);
      return path.string();
    };
    const std::filesystem::path file = folder.path() / "report.md";
    const std::string start = script("start", "export SCRIPT=$$; exec \"$@\"");
    exit = run_process(
               {.arguments = {start, source_folder() / "scripts/qualify", "--dtypes", "f32", "--report", file},
                .environment = {{"TBENCH", script("tbench", tbench)},
                                {"PYTHON", script("python", "case $2 in *nvidia*) echo /wheels ;; *) exit 1 ;; esac")},
                                {"TMPDIR", folder.path()},
                                {"LD_LIBRARY_PATH", "/own"}}})
               .exit;
    report = file_text(file);
  }

  Exit exit;
  std::string report;
};

std::string report_where_plan_exits(const std::string& code) {
  return Qualification("[ $1 != plan ] || exit " + code + "; echo \"<$LD_LIBRARY_PATH>\"").report;
}

TEST_CASE("the qualification runs the shipped suites at their real sizes, the most telling first") {
  const Qualification run("echo \"$@\"");
  CHECK(run.exit.ok());
  CHECK_THAT(run.report, ContainsSubstring(": PASSED"));
  CHECK(run.report.find("run accept-gpu --filter cnn-resnet") < run.report.find("--set dtype=f32"));
  for (const auto& file : std::filesystem::directory_iterator(source_folder() / "configs")) {
    const std::string suite = file.path().stem();
    const bool is_for_cpus = suite.starts_with("accept-cpu") || suite == "single-ops";
    if (!is_for_cpus) CHECK_THAT(run.report, ContainsSubstring("run " + suite + " --"));
  }
}

TEST_CASE("a qualification that is stopped or killed leaves a report of what it found") {
  const std::string signal = GENERATE("TERM", "KILL");
  // Exclusive mode makes the checks take turns. A third one stops the script, and would itself go on for a minute.
  const Qualification run(fmt::format(R"(case "$*" in
      machine) echo 'cuda:0 Card, exclusive-process mode' ;;
      *cnn-resnet*) echo 'conv1 is wrong'; exit 1 ;;
      *dtype=f32*) [ {0} = TERM ] || kill -KILL $SCRIPT $(cut -d ' ' -f 4 /proc/$PPID/stat)
        [ {0} = KILL ] || {{ kill $SCRIPT; exec sleep 60; }} ;;
      esac)",
                                      signal));
  CHECK_FALSE(run.exit.ok());
  CHECK_THAT(run.report, ContainsSubstring(": FAILED\n\nAs of") && ContainsSubstring("each library: passed") &&
                             ContainsSubstring("batch 256: FAILED") && ContainsSubstring("conv1 is wrong") &&
                             ContainsSubstring("every op in f32: not finished") &&
                             ContainsSubstring("fusion: not reached"));
}

TEST_CASE("the qualification takes PyTorch's libraries only where the machine's own will not do") {
  CHECK_THAT(report_where_plan_exits("0"), ContainsSubstring("</own>") && !ContainsSubstring("/wheels"));
  CHECK_THAT(report_where_plan_exits("3"), ContainsSubstring("</own:/wheels>"));
}

TEST_CASE("the qualification names every op") {
  const std::string suite = file_text(source_folder() / "scripts/qualification/checks.yaml");
  for (const Op& op : all_ops()) {
    if (op.is_public()) CHECK_THAT(suite, ContainsSubstring("{op: " + op.name + ","));
  }
}

}  // namespace
}  // namespace tbench::test
