#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>
#include <string>

#include "base/process.hpp"
#include "graph/op.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// The report of a qualification whose tbench only prints its search path, and whose `plan` exits with that code.
std::string report_where_plan_exits(const std::string& code) {
  const ScratchFolder folder;
  const auto script = [&](const char* name, const std::string& text) {
    const auto path = folder.write(name, "#!/bin/sh\n" + text + "\n");
    std::filesystem::permissions(path, std::filesystem::perms::owner_all);
    return path.string();
  };
  const std::string program = script("tbench", "[ $1 != plan ] || exit " + code + "; echo \"<$LD_LIBRARY_PATH>\"");
  const std::string python = script("python", "case $2 in *nvidia*) echo /wheels ;; *) exit 1 ;; esac");
  const std::filesystem::path report = folder.path() / "report.md";
  run_process({.arguments = {source_folder() / "scripts/qualify", "--dtypes", "f32", "--report", report},
               .environment = {{"TBENCH", program}, {"PYTHON", python}, {"LD_LIBRARY_PATH", "/own"}}});
  return file_text(report);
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
