// What the scripts show while they install and build, with a stand-in for the package manager.

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "base/process.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

ProcessOutput with_script_library(const ScratchFolder& folder, const std::string& lines) {
  return run_process({.arguments = {"bash", "-c", R"(set -euo pipefail; source "$0"; PATH=$PWD:$PATH; )" + lines,
                                    source_folder() / "scripts/lib/environment.sh"},
                      .folder = folder.path()});
}

ProcessOutput install_with(const std::string& installer) {
  const ScratchFolder folder;
  permissions(folder.write("micromamba", "#!/bin/sh\necho chatter; echo chatter >&2\n" + installer),
              std::filesystem::perms::owner_all);
  return with_script_library(folder, "install_environment pins.yml env");
}

TEST_CASE("the package manager is heard only when it fails") {
  const ProcessOutput good = install_with("mkdir env");
  CHECK(good.exit.ok());
  CHECK_THAT(good.out + good.err, ContainsSubstring("installing pins.yml") && !ContainsSubstring("chatter"));

  const ProcessOutput bad = install_with("echo no such package; exit 1");
  CHECK(bad.exit.code == 3);
  CHECK_THAT(bad.err, ContainsSubstring("no such package") && ContainsSubstring("the log is env.log"));
}

TEST_CASE("a log is told how far a long build is, and nothing of a short one") {
  const ScratchFolder folder;
  CHECK(with_script_library(folder, "echo '[1/4] Building a' | show_progress building").err.empty());
  // The shell's clock jumps at every line.
  const std::string slow = R"(read() { SECONDS=$((SECONDS + 20)); builtin read "$@"; }; )";
  CHECK_THAT(with_script_library(folder, slow + "echo '[1/4] Building a' | show_progress building").err,
             Catch::Matchers::Matches("tbench: building: 25%, 0:[0-9]+\n"));
}

}  // namespace
}  // namespace tbench::test
