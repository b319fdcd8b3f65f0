// `--against`, `bisect` and `history` in real repositories. A command that prints its own figure makes each outcome
// certain.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <csignal>

#include "base/error.hpp"
#include "base/text.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::EndsWith;

constexpr std::string_view kCostSuite = R"(
build: echo built >>"$BUILDS" && sh make.sh
cases: [{name: cost, command: cat built.txt, metric: {regex: '(\d+)', unit: ms}}])";

/// A repository whose build copies `cost.txt`, with its suite in a subfolder.
class CostRepository {
 public:
  CostRepository() {
    sh("git init -q -b main . && echo 'cp cost.txt built.txt' >make.sh && echo built.txt >.gitignore");
    write("bench/suite.yaml", kCostSuite);
  }

  std::string sh(const std::string& script) const {
    const ProcessOutput done = run_process({{"sh", "-ec", script}, settings().environment, settings().folder});
    if (!done.exit.ok()) throw Error("{}: {}", script, done.err);
    return std::string(trimmed(done.out));
  }

  void write(const std::string& name, std::string_view text) const { scratch_.write("repository/" + name, text); }

  std::string commit(const std::string& change = ":") const {
    return sh(change + "; git add -A; git commit -q --allow-empty -m 'A change'; git rev-parse HEAD");
  }
  std::string commit(int cost) const { return commit(fmt::format("echo {} >cost.txt", cost)); }

  CliSettings settings() const {
    const std::string outside = scratch_.path();
    std::filesystem::create_directory(scratch_.path() / "repository");
    scratch_.write("gitconfig", "[user]\nname = T\nemail = t@example.com\n[protocol \"file\"]\nallow = always\n");
    return {{{"GIT_CONFIG_GLOBAL", outside + "/gitconfig"}, {"BUILDS", outside + "/builds"}}, outside + "/repository"};
  }

  CliRun against(const std::string& revision, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"run", "bench/suite.yaml", "--against", revision});
    return tbench_json(flags, settings());
  }
  CliRun bisect(const std::string& range) const {
    return tbench_cli({"bisect", "bench/suite.yaml", range}, settings());
  }

  /// Every file, git's own too.
  std::string state() const { return sh("find . -type f -exec cksum {} + | sort"); }

 private:
  ScratchFolder scratch_;
};

TEST_CASE("each side imports its own copy of a Python project's package") {
  const CostRepository repository;
  repository.write(
      "bench/suite.yaml",
      R"(cases: [{command: 'cat "$(printenv PYTHONPATH | sed "s/.*://")/cost/__init__.py"', metric: {regex: '(\d+)', unit: ms}}])");
  repository.commit("mkdir -p src/cost; touch pyproject.toml; echo 'COST = 100' >src/cost/__init__.py");
  repository.commit("echo 'COST = 150' >src/cost/__init__.py");
  const CliRun run = repository.against("HEAD~");
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(run.result()["average"] == 150);
}

TEST_CASE("run --against gates on the working tree, builds each side once, and touches nothing") {
  const CostRepository repository;
  const std::string first = repository.commit(100);
  repository.commit(104);
  CHECK(repository.against("HEAD~").code == 0);
  CHECK(repository.against(first, {"--max-regression", "3%"}).code == 1);
  CHECK(repository.sh("wc -l <\"$BUILDS\"") == "2");

  repository.sh(
      "echo 1 >cost.txt; git stash -q; echo 120 >new.txt; echo 'cp new.txt built.txt' >make.sh; git rm -q cost.txt");
  const std::string before = repository.state();
  const CliRun run = repository.against(first);
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(repository.state() == before);
  CHECK(run.result()["gate"] == "regression");
  CHECK_THAT(run.out, ContainsSubstring("+20.0% in time"));
  CHECK(run.json["revision"]["dirty"] == true);
  CHECK(run.json["baseline"]["revision"]["commit"] == first);

  repository.write("saved.json", run.json.dump());
  CHECK(tbench_cli({"report", "saved.json"}, repository.settings()).out == run.out);
}

TEST_CASE("run --against says which cases are new or independent, and shares ignored files") {
  const CostRepository repository;
  repository.commit(100);
  repository.sh("echo 5 >data.txt; echo data.txt >>.gitignore; echo 'echo 7' >new.sh");
  repository.write("bench/suite.yaml", R"(
defaults: {metric: {regex: '(\d+)', unit: ms}}
cases:
  - {name: added, command: sh new.sh}
  - {name: shared, command: cat data.txt}
  - {name: own, op: relu, shape: 8, iterations: 1, threads: 1, method: plain})");
  const CliRun run = repository.against("HEAD");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result(1)["average"] == 5);
  CHECK_THAT(run.out, ContainsSubstring("1 new, 2 same") && ContainsSubstring("does not depend on the repository"));
  CHECK(repository.against("HEAD", {"--filter", "own"}).code == 2);
}

TEST_CASE("run --against takes each side's submodules") {
  const CostRepository repository;
  repository.sh("git init -q ../part; cd ../part; echo 100 >cost.txt; git add .; git commit -qm Part");
  repository.commit("git submodule -q add ../part; echo 'cp part/cost.txt built.txt' >make.sh");
  repository.sh("echo 150 >part/cost.txt");
  CHECK(repository.against("HEAD").result()["average"] == 150);
  repository.commit("git -C part commit -qam Slower");
  CHECK(repository.against("HEAD~").code == 1);
  repository.commit("git rm -qf part; echo 'echo 100 >built.txt' >make.sh");
  CHECK(repository.against("HEAD~").json["baseline"]["cases"][0]["average"] == 150);
}

TEST_CASE("run --against names what stops it") {
  const CostRepository repository;
  repository.commit("echo 'echo no such header >&2; exit 9' >make.sh");
  repository.commit("echo 1 >cost.txt; echo 'cp cost.txt built.txt' >make.sh");
  const auto stops = [](const CliRun& run, int code, const char* cause) {
    CHECK(run.code == code);
    CHECK_THAT(run.err, ContainsSubstring(cause));
  };
  stops(repository.against("HEAD~"), 3, "no such header");
  stops(repository.against("mian"), 2, "git knows no revision \"mian\"");
  stops(repository.against("HEAD", {"--baseline", "x.json"}), 2, "does not work with --baseline");
  stops(tbench_cli({"run", "bench/suite.yaml", "--build", "make"}, repository.settings()), 2, "needs --against");
  stops(repository.bisect("HEAD..HEAD~"), 2, "The older commit comes first");
  stops(repository.bisect("HEAD"), 2, "GOOD..BAD");
  repository.sh("cp /bin/true built.txt; echo 'cases: [{command: ./built.txt}]' >bench/suite.yaml");
  stops(repository.against("HEAD"), 2, "built.txt is not in git, and no build made it");
  repository.sh(": >.gitignore");
  stops(repository.against("HEAD"), 2, "built.txt is not in git, and no build made it");
  repository.sh("git rev-parse HEAD >.git/shallow");
  stops(repository.against("HEAD~"), 2, "git fetch --unshallow");
}

TEST_CASE("a build that is killed leaves nothing running, and does not pass for finished") {
  const CostRepository repository;
  repository.commit(
      "echo 100 >cost.txt; echo '[ -z \"$TBENCH_TEST_MARK\" ] || sleep 600; cp cost.txt built.txt' >make.sh");
  const std::string before = repository.state();
  const ProcessMark mark;
  CliSettings settings = repository.settings();
  settings.environment.merge(mark.settings().environment);
  Process run(tbench_spec({"run", "bench/suite.yaml", "--against", "HEAD"}, settings));
  REQUIRE(eventually([&] { return mark.survivors().find("600") != std::string::npos; }));
  kill(run.id(), SIGKILL);
  run.wait();
  CHECK(eventually([&] { return mark.survivors().empty(); }));
  CHECK(repository.state() == before);
  CHECK(repository.against("HEAD").code == 0);
}

TEST_CASE("bisect names the slow commit, past one that does not build and inside a merged branch") {
  const CostRepository repository;
  const std::string good = repository.commit(100);
  repository.sh("git checkout -qb topic");
  repository.commit("touch topic");
  const std::string slow = repository.commit(110);
  repository.commit();
  repository.sh("git checkout -q main");
  repository.commit();
  const std::string broken = repository.commit("git rm -q cost.txt");
  const std::string mended = repository.commit(100);
  repository.sh("git merge -q --no-edit topic");
  repository.commit();
  const std::string before = repository.state();
  const CliRun run = repository.bisect(good + "..");
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK_THAT(run.out, EndsWith("\n" + slow + "\n") && ContainsSubstring("does not build") &&
                          ContainsSubstring("it came in with the merge"));
  CHECK(repository.state() == before);
  CHECK(repository.bisect(good + ".." + mended).code == 0);

  repository.sh("git checkout -q " + broken);
  CHECK(repository.bisect(good + ".." + repository.commit(120)).code == 4);
}

TEST_CASE("each revision's kernel is built and checked, and bisect finds the first that is wrong") {
  const CostRepository repository;
  repository.write("relu.c", file_text(source_folder() / "examples/relu.c"));
  repository.write("bench/suite.yaml", fmt::format(R"(
build: cc -shared -fPIC -DTBENCH_WITHOUT_DLPACK_H -I'{}/include' relu.c -o librelu.so
cases: [{{op: relu, shape: 64, threads: 1, impl: ../librelu.so:my_relu, iterations: 1, method: plain, patience: 0s}}])",
                                                   source_folder().string()));
  const std::string good = repository.commit();
  repository.commit();
  const std::string wrong = repository.commit("sed -i 's/? 0 :/? 1 :/' relu.c");
  repository.commit();
  const CliRun run = repository.bisect(good + "..main");
  INFO(run.text());
  CHECK_THAT(run.out, EndsWith("\n" + wrong + "\n") && ContainsSubstring("status `wrong`"));
  const CliRun gate = repository.against(good);
  CHECK((gate.code == 1 && gate.result()["status"] == "wrong"));
  CHECK(gate.result()["params"]["impl"] == repository.sh("pwd -P") + "/librelu.so:my_relu");
}

TEST_CASE("results know their commit, and history finds it; a plain run never builds") {
  const CostRepository repository;
  std::vector<std::string> commits;
  for (int n = 0; n < 7; ++n) {
    commits.push_back(repository.commit(fmt::format("echo {} >built.txt", n < 4 ? 100 : 130)));
    tbench_cli({"run", "bench/suite.yaml", "--json", fmt::format("../runs/{}.json", 9 - n)}, repository.settings());
  }
  const CliRun run = tbench_json({"history", "../runs"}, repository.settings());
  INFO(run.text());
  CHECK(run.result()["changes"].at(0).at("commit") == commits[4]);
  const Json& revision = run.json["runs"][6]["revision"];
  CHECK((revision["depth"] == 7 && revision["subject"] == "A change" && revision["dirty"] == false));
  CHECK(repository.sh("ls ..").find("builds") == std::string::npos);
  CHECK(run_suite_text("cases: [{command: 'true', repeats: 1}]").json.at("revision").is_null());
}

}  // namespace
}  // namespace tbench::test
