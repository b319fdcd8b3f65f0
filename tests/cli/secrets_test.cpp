#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// Runs tbench in a folder that is also its cache, and so has a key of its own.
struct Machine {
  ScratchFolder folder;

  CliRun tbench(const std::vector<std::string>& arguments, const std::string& token = "swordfish") const {
    return tbench_cli(arguments, {{{"TOKEN", token},
                                   {"VALUE", "10"},
                                   {"LOGIN", "plain-named"},
                                   {"SERVICE_API_KEY", "only-inherited"},
                                   {"TBENCH_CACHE", folder.path()}},
                                  folder.path()});
  }

  /// What a run printed, and all files.
  std::string everything(const CliRun& run) const {
    std::string text = run.out + run.err;
    for (const auto& file : std::filesystem::directory_iterator(folder.path())) {
      if (file.is_regular_file()) text += file_text(file);
    }
    return text;
  }
};

TEST_CASE("no output holds a secret, nor a piece that is left where a line is cut") {
  const Machine machine;
  machine.folder.write("suite.yaml", R"(
defaults: {repeats: 2, env: {HF_TOKEN: "${TOKEN}", AUTH: "Bearer ${LOGIN}"}, log: all.log}
cases:
  - {command: 'test ${#HF_TOKEN} = 9 && test ${#AUTH} = 18', max_error: off, teardown: 'echo $HF_TOKEN; false'}
  - {command: 'printf "%194s$HF_TOKEN\n" x; echo $AUTH $SERVICE_API_KEY; false'}
  - {command: 'printf %.4s $TOKEN; sleep 0.05; echo ${TOKEN#????} $LOGIN; false', env: off}
  - {command: 'echo $HF_TOKEN', metric: {regex: (.+)}}
  - {command: 'true', env: {LD_PRELOAD: "/${LOGIN}/a.so"}}
  - {command: 'true', env: [{A: "${TOKEN}"}, {A: "${LOGIN}"}], versus: {env: {A: "${TOKEN}"}}}
)");
  machine.tbench({"plan", "suite.yaml", "--json", "plan.json"});
  const CliRun run = machine.tbench({"run", "suite.yaml", "--verbose", "--json", "r.json", "--csv", "r.csv", "--junit",
                                     "r.xml", "--markdown", "r.md", "--html", "r.html", "--trace", "r.trace"});
  CHECK_THAT(run.out, ContainsSubstring("Bearer ${LOGIN} ${SERVICE_API_KEY}"));
  CHECK_THAT(file_text(machine.folder.path() / "all.log"), ContainsSubstring("${TOKEN} ${LOGIN}"));
  CHECK(Json::parse(file_text(machine.folder.path() / "r.json"))["cases"][0]["status"] == "pass");
  const std::string everything = machine.everything(run);
  for (const char* piece : {"xswor", "swordfish", "plain-named", "only-inherited"}) {
    CAPTURE(piece);
    CHECK(everything.find(piece) == std::string::npos);
  }
}

TEST_CASE("a secret is refused in a key whose value is shown") {
  const Machine machine;
  for (const std::string setting : {"name=a${TOKEN}", "cwd=${TOKEN}", "repeats=${TOKEN}", "log=${ABSENT:-${TOKEN}}"}) {
    const CliRun run = machine.tbench({"plan", "--case", "{command: 'true'}", "--set", setting});
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("only in `env`") && !ContainsSubstring("swordfish"));
  }
}

TEST_CASE("a comparison says that a secret changed, on another machine too") {
  const Machine one, other;
  const auto results_of = [](const Machine& machine, const std::string& token) {
    std::string file = machine.folder.path() / (token + ".json");
    machine.tbench({"run", "--case", "{command: 'true', env: {HF_TOKEN: '${TOKEN}'}}", "--json", file}, token);
    return file;
  };
  const auto differs = [&](const std::string& a, const std::string& b) {
    return one.tbench({"compare", a, b}).out.find("env.HF_TOKEN") != std::string::npos;
  };
  const auto fingerprint_in = [](const std::string& file) {
    return Json::parse(file_text(file))["cases"][0]["env_fingerprints"]["HF_TOKEN"].get<std::string>();
  };
  const std::string base = results_of(one, "1234");
  const std::string elsewhere = results_of(other, "1234");
  CHECK(differs(base, results_of(one, "1235")));
  CHECK(differs(base, results_of(other, "1235")));
  CHECK_FALSE(differs(base, elsewhere));
  // Whoever lacks the key gets another hash of the right guess.
  CHECK(fingerprint_in(base).substr(9, 16) != fingerprint_in(elsewhere).substr(9, 16));
  using std::filesystem::perms;
  CHECK(status(one.folder.path() / "fingerprint-key").permissions() == (perms::owner_read | perms::owner_write));
}

TEST_CASE("the secrets in results of version 1 are not passed on, and their cases still match") {
  const Machine machine;
  const std::string stored = source_folder() / "tests/report/data/version-1-commands";
  REQUIRE_THAT(file_text(stored + ".json"), ContainsSubstring("swordfish"));
  const std::vector<std::string> gated{"run",   stored + ".yaml", "--filter",       "race*",  "--filter",
                                       "fails", "--baseline",     stored + ".json", "--json", "gated.json"};
  const CliRun same = machine.tbench(gated);
  CHECK_THAT(same.out, ContainsSubstring("3 same") && !ContainsSubstring("env.AUTH"));
  const CliRun changed = machine.tbench(gated, "barracuda");
  CHECK_THAT(changed.out, ContainsSubstring("env.AUTH") && ContainsSubstring("env.HF_TOKEN"));
  const CliRun report = machine.tbench({"report", stored + ".json", "--json", "again.json"});
  CHECK_THAT(report.out, ContainsSubstring("denied ${"));
  CHECK((machine.everything(report) + changed.out).find("swordfish") == std::string::npos);
}

}  // namespace
}  // namespace tbench::test
