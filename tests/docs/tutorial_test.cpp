// Follows docs/tutorial.md from its first line to its last, in one shell, as a reader would.
#include <fmt/format.h>
#include <re2/re2.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

/// `expect` runs a line that names its exit code, and prints both codes after its output. Runs are kept short.
constexpr std::string_view kShellPreamble = R"(set -e
tbench() { command tbench "$@" --set time=5ms --set patience=0s; }
export -f tbench
expect() { local code=0; "${@:2}" 2>&1 || code=$?; echo "@@ $1 $code"; }
)";

/// A block after "... as `NAME`:" is saved under that name. Any other `sh` block is run.
std::string script_of(std::string_view page) {
  static const RE2 kBlock(R"((?sm)(?:as\s`([^`]+)`:\n\n)?^```(\w*)\n(.*?)^```$)");
  std::string script(kShellPreamble);
  for (std::string file, language, text; RE2::FindAndConsume(&page, kBlock, &file, &language, &text);) {
    if (!file.empty()) {
      script += fmt::format("cat >{} <<'END_OF_FILE'\n{}END_OF_FILE\n", file, text);
    } else if (language == "sh") {
      RE2::GlobalReplace(&text, R"((?m)^(.*?) +# exit code (\d).*$)", R"(expect \2 \1)");
      script += text;
    }
  }
  return script;
}

TEST_CASE("the tutorial runs, and its commands end as it says") {
  if (!find_program("cc")) SKIP("there is no cc on PATH");
  const ScratchFolder folder;
  const std::filesystem::path checkout = folder.path() / "checkout";
  create_directories(checkout / "scripts");
  create_symlink(build_folder() / "bin/tbench", checkout / "scripts/tbench");
  create_symlink(build_folder(), checkout / "build");
  copy(source_folder() / "include", checkout / "include", std::filesystem::copy_options::recursive);

  ProcessSpec shell = tbench_spec({}, {.folder = checkout});
  shell.arguments = {"bash", folder.write("tutorial.sh", script_of(file_text(source_folder() / "docs/tutorial.md")))};
  const ProcessOutput ran = run_process(shell);
  INFO(ran.err);
  REQUIRE(ran.exit.ok());

  std::string_view rest = ran.out;
  int steps = 0, wrong_steps = 0;
  std::string output;
  for (int said = 0, code = 0; RE2::Consume(&rest, R"((?s)(.*?)@@ (\d) (\d+)\n)", &output, &said, &code); ++steps) {
    CAPTURE(output, said, code);
    // No gate on time may decide a test, so a busy machine may turn a pass into 1 or 4, and a slowdown into 4.
    CHECK((code == said || code == 1 || code == 4));
    CHECK_THAT(output,
               !Catch::Matchers::ContainsSubstring("missing") && !Catch::Matchers::ContainsSubstring("in error"));
    if (!RE2::PartialMatch(output, "(?m)^wrong: ")) continue;
    CHECK((said == 1 && code == 1));
    ++wrong_steps;
  }
  CHECK(steps >= 7);
  CHECK(wrong_steps == 1);
}

}  // namespace
}  // namespace tbench::test
