#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <csignal>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

using namespace tbench;
using namespace tbench::test;

namespace {

/// A run whose first two cases pass at once, and whose third is `last`.
struct StuckRun {
  ScratchFolder folder;
  ProcessMark mark;
  Process process;

  explicit StuckRun(const std::string& last) : process(spec(last)) {}

  ProcessSpec spec(const std::string& last) const {
    folder.write("suite.yaml",
                 fmt::format("cases: [{{command: ['true'], env: [{{A: 1}}, {{A: 2}}], repeats: 1}}, {}]", last));
    return tbench_spec({"run", "suite.yaml", "--json", "results.json"}, {mark.settings().environment, folder.path()});
  }
  bool has(std::string_view file) const { return exists(folder.path() / file); }
  Json results() const { return Json::parse(file_text(folder.path() / "results.json")); }
  bool saved_both() const { return has("results.json") && results()["cases"].size() == 2; }

  void interrupt_and_check(int signal) {
    kill(process.id(), signal);
    const Exit exit = process.wait();
    CHECK((signal == SIGKILL ? exit.signal == SIGKILL : exit.code == 128 + signal));
    CHECK(saved_both());
    CHECK(results()["complete"] == false);
    if (signal == SIGKILL) eventually([&] { return mark.survivors().empty(); });
    CHECK(mark.survivors() == "");
  }
};

}  // namespace

TEST_CASE("a signal during a kernel leaves the finished cases on disk, and no process") {
  StuckRun run(fmt::format("{{op: relu, shape: 8, impl: '{}'}}", test_kernel("hangs")));
  REQUIRE(eventually([&] { return run.saved_both() && run.mark.survivors().find(" worker ") != std::string::npos; }));
  run.interrupt_and_check(GENERATE(SIGINT, SIGTERM, SIGKILL));
}

TEST_CASE("a signal during a command ends it, and the teardown still runs") {
  StuckRun run("{command: 'setsid sleep 1000 & touch started; sleep 1000', teardown: touch torn-down}");
  REQUIRE(eventually([&] { return run.saved_both() && run.has("started"); }));
  run.interrupt_and_check(GENERATE(SIGINT, SIGTERM, SIGKILL));
  CHECK(run.has("torn-down"));
}

TEST_CASE("a run that is killed in its first case leaves no earlier run's results in its place") {
  const ScratchFolder folder;
  folder.write("suite.yaml", "cases: [{command: 'test ! -e stuck || { touch started; sleep 1000; }', repeats: 1}]");
  const std::vector<std::string> arguments{"run", "suite.yaml", "--json", "results.json"};
  REQUIRE(tbench_cli(arguments, {.folder = folder.path()}).code == 0);

  folder.write("stuck", "");
  Process process(tbench_spec(arguments, {.folder = folder.path()}));
  REQUIRE(eventually([&] { return exists(folder.path() / "started"); }));
  kill(process.id(), SIGKILL);
  process.wait();
  const Json results = Json::parse(file_text(folder.path() / "results.json"));
  CHECK(results["complete"] == false);
  CHECK(results["cases"].empty());

  std::filesystem::remove(folder.path() / "stuck");
  CHECK(tbench_cli({"run", "suite.yaml", "--json", "results.json", "--resume"}, {.folder = folder.path()}).code == 0);
}
