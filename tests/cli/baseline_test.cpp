// compare, report, --baseline and --resume through the real program. The cases are commands that print scripted values.

#include <fmt/format.h>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <cmath>
#include <map>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;
using Arguments = std::vector<std::string>;

/// A folder with a suite whose case NAME prints the lines of NAME.txt, one for each repeat, and then the last for ever.
class Bench {
 public:
  Bench() {
    folder_.write("next.sh", "echo >>$1.runs; head -n $(wc -l <$1.runs) $1.txt | tail -n 1\n");
    write_suite({"a", "b"});
    script("a", {100});
    script("b", {100});
  }

  void write_suite(const Arguments& names, std::string_view defaults = "{}") const {
    std::string yaml = fmt::format("name: scripted\ndefaults: {}\ncases:\n", defaults);
    for (const std::string& name : names) {
      yaml += fmt::format(
          "  - {{name: {0}, command: sh next.sh {0}, metric: {{regex: '(.+)', unit: ms, better: lower}}}}\n", name);
    }
    folder_.write("suite.yaml", yaml);
  }

  /// Each value is that of one worker, which has three repeats.
  void script(const std::string& name, const std::vector<double>& values) const {
    std::string lines;
    for (const double value : values) lines += fmt::format("{0}\n{0}\n{0}\n", value);
    folder_.write(name + ".txt", lines);
    folder_.write(name + ".runs", "");
  }

  size_t workers(const std::string& name) const { return text(name + ".runs").size() / 3; }
  std::string text(const std::string& file) const { return file_text(folder_.path() / file); }
  Json json(const std::string& file) const { return Json::parse(text(file)); }
  void write(const std::string& file, std::string_view content) const { folder_.write(file, content); }

  CliRun tbench(const Arguments& arguments, const std::map<std::string, std::string>& environment = {}) const {
    return tbench_cli(arguments, {.environment = environment, .folder = folder_.path()});
  }

  CliRun run(const std::string& file, const Arguments& flags = {}) const {
    Arguments arguments{"run", "suite.yaml", "--json", file};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return tbench(arguments);
  }

  void take_baseline() const {
    const CliRun first = run("base.json");
    INFO(first.text());
    REQUIRE(first.code == 0);
    script("a", {100});
    script("b", {100});
  }

 private:
  ScratchFolder folder_;
};

TEST_CASE("`--baseline` measures suspects again before it fails them") {
  const auto [values, code, workers, status, average] =
      GENERATE(table<std::vector<double>, int, size_t, std::string, double>({
          {{101}, 0, 1, "pass", 101},
          {{130, 100}, 0, 3, "pass", 100},
          {{108}, 1, 3, "fail", 108},
          {{105}, 4, 5, "noisy", 105},
      }));
  const Bench bench;
  bench.take_baseline();
  bench.script("a", values);
  const CliRun run = bench.run("new.json", {"--baseline", "base.json"});
  INFO(run.text());
  CHECK(run.code == code);
  CHECK(bench.workers("a") == workers);
  CHECK(bench.workers("b") == 1);
  const Json saved = bench.json("new.json")["cases"][0];
  CHECK(saved["status"] == status);
  CHECK(saved["average"] == average);
  CHECK(saved.value("retakes", Json::array()).size() == workers - 1);
  CHECK(bench.tbench({"compare", "base.json", "new.json", "--max-regression", "5%"}).code == code);
}

TEST_CASE("a gate that only a later worker missed is told") {
  const Bench bench;
  bench.write_suite({"a", "b"}, "{limit: {max: 150}}");
  bench.take_baseline();
  bench.script("a", {110, 200, 100});
  const CliRun run = bench.run("new.json", {"--baseline", "base.json"});
  INFO(run.text());
  CHECK_THAT(bench.json("new.json")["cases"][0]["warnings"].dump(),
             ContainsSubstring("re-runs, the average, 200 ms, is over the limit"));
}

TEST_CASE("a rival that is measured again beside a suspect keeps its errors, and says whose its speed-up is") {
  const Bench bench;
  bench.write("suite.yaml", R"(cases: [{command: sh next.sh $CASE, metric: {regex: '([0-9]+)', unit: ms, better: lower},
                                        env: [{CASE: a}, {CASE: b}], versus: {env: {CASE: a}}}])");
  bench.take_baseline();
  bench.script("a", {130, 100});
  SECTION("a sound one") {
    CHECK(bench.run("new.json", {"--baseline", "base.json"}).code == 0);
    CHECK_THAT(bench.json("new.json")["cases"][1]["warnings"].dump(), ContainsSubstring("from different re-runs"));
  }
  SECTION("one that breaks") {
    bench.write("b.txt", "100\n100\n100\nno number\n");
    CHECK(bench.run("new.json", {"--baseline", "base.json"}).code == 1);
    CHECK(bench.json("new.json")["cases"][1]["status"] == "error");
  }
}

TEST_CASE("cases with the same keys are matched by name when one of them goes") {
  const Bench bench;
  const std::string second = "{name: second, command: 'true', repeats: 1}";
  bench.write("suite.yaml", "cases: [{name: first, command: 'true', repeats: 1}, " + second + "]");
  bench.run("both.json");
  bench.write("suite.yaml", "cases: [" + second + "]");
  bench.run("one.json");
  bench.tbench({"compare", "both.json", "one.json", "--json", "c.json"});
  const Json cases = bench.json("c.json")["runs"][0]["cases"];
  CHECK(cases[0]["name"] == "first");
  CHECK(cases[0]["verdict"] == "missing");
  CHECK(cases[1]["base_id"] == bench.json("both.json")["cases"][1]["id"]);
}

TEST_CASE("a size that a variable changed under the same id is named as a difference") {
  const Bench bench;
  bench.write("suite.yaml",
              R"(cases: [{op: matmul, m: "${M}", n: 8, k: 8, method: plain, iterations: 1, repeats: 1}])");
  bench.tbench({"run", "suite.yaml", "--json", "large.json"}, {{"M", "64"}});
  bench.tbench({"run", "suite.yaml", "--json", "small.json"}, {{"M", "8"}});
  bench.tbench({"compare", "large.json", "small.json", "--json", "c.json"});
  CHECK_THAT(bench.json("c.json")["runs"][0]["differences"].dump(),
             ContainsSubstring(R"("m, in 1 case","base":"64","other":"8")"));
}

TEST_CASE("the formats for programs do not hide that a run was stopped") {
  const Bench bench;
  bench.take_baseline();
  Json cut = bench.json("base.json");
  cut["complete"] = false;
  bench.write("cut.json", cut.dump());
  const CliRun autotest = bench.tbench({"report", "cut.json", "--format", "autotest"});
  CHECK(autotest.out.ends_with("thresholds\n\nNOT-RUN or FAIL to PARSE DATA\n"));
  CHECK_THAT(bench.tbench({"report", "cut.json", "--format", "tf"}).err, ContainsSubstring("INCOMPLETE"));
}

TEST_CASE("no gate rests on a run that was stopped, or that measured nothing") {
  const Bench bench;
  bench.take_baseline();
  Json unfit = bench.json("base.json");
  const std::string cause = GENERATE("was stopped", "no case that was measured");
  if (cause == "was stopped") {
    unfit["complete"] = false;
    unfit["cases"].erase(1);
  } else {
    for (Json& result : unfit["cases"]) result["status"] = "error";
  }
  bench.write("unfit.json", unfit.dump());
  bench.script("b", {200});
  for (const CliRun& run : {bench.run("new.json", {"--baseline", "unfit.json"}),
                            bench.tbench({"compare", "unfit.json", "base.json", "--max-regression", "5%"})}) {
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring("unfit.json") && ContainsSubstring(cause));
  }
  CHECK(bench.workers("b") == 0);
  CHECK(bench.tbench({"compare", "unfit.json", "base.json"}).code == 0);
}

TEST_CASE("`--max-regression` and --allow-noisy move the baseline's gate") {
  const Bench bench;
  bench.take_baseline();
  bench.script("a", {110});
  CHECK(bench.run("new.json", {"--baseline", "base.json", "--max-regression", "20%"}).code == 0);
  CHECK(bench.run("new.json", {"--baseline", "base.json", "--max-regression", "10%", "--allow-noisy"}).code == 0);
  const CliRun slower = bench.run("new.json", {"--baseline", "base.json", "--allow-noisy", "--format", "autotest"});
  CHECK(slower.code == 1);
  CHECK_THAT(slower.out, ContainsSubstring("\nFAIL: slower than the baseline: +10.0% in time"));
}

TEST_CASE("a case that vanished or broke fails the gate, unless --filter left it out") {
  const Bench bench;
  bench.take_baseline();
  CHECK(bench.run("new.json", {"--baseline", "base.json", "--filter", "a"}).code == 0);

  bench.write("b.txt", "no number\n");
  const CliRun broken = bench.run("new.json", {"--baseline", "base.json"});
  CHECK(broken.code == 1);
  CHECK_THAT(broken.out, ContainsSubstring("1 broken"));

  bench.write_suite({"a"});
  const CliRun vanished = bench.run("new.json", {"--baseline", "base.json", "--junit", "junit.xml"});
  CHECK(vanished.code == 1);
  CHECK_THAT(vanished.out, ContainsSubstring("1 missing"));
  CHECK_THAT(bench.text("junit.xml"), ContainsSubstring(R"(<failure type="missing")"));
  CHECK_THAT(bench.run("new.json", {"--baseline", "base.json", "--format", "autotest"}).out,
             ContainsSubstring("\nFAIL: the baseline has b, and this run does not\n"));
}

TEST_CASE("a baseline of another kind of machine is announced before the run and after it") {
  const Bench bench;
  bench.take_baseline();
  Json base = bench.json("base.json");
  base["machine"]["cpu"] = "Another CPU";
  bench.write("base.json", base.dump());
  const CliRun run = bench.run("new.json", {"--baseline", "base.json", "--quiet"});
  CHECK(run.code == 0);
  for (const std::string& text : {run.out, run.err}) {
    CHECK_THAT(text, ContainsSubstring("ANOTHER KIND OF MACHINE") && ContainsSubstring("Another CPU"));
  }
}

TEST_CASE("compare gates only when asked, and writes its JSON") {
  const Bench bench;
  bench.take_baseline();
  bench.script("b", {200});
  bench.run("slow.json", {"--label", "branch"});
  CHECK(bench.tbench({"compare", "base.json", "slow.json", "base.json", "--json", "c.json"}).code == 0);
  CHECK(bench.tbench({"compare", "base.json", "slow.json", "--max-regression", "5%"}).code == 1);
  const Json json = bench.json("c.json");
  CHECK(json["format"] == "tbench-comparison");
  CHECK(json["version"] == 1);
  REQUIRE(json["runs"].size() == 2);
  const Json& run = json["runs"][0];
  CHECK(run["label"] == "branch");
  CHECK(run["cases"][0]["id"] == bench.json("base.json")["cases"][1]["id"]);
  CHECK(run["cases"][0]["verdict"] == "slower");
  CHECK(run["cases"][0]["speedup"]["ratio"].get<double>() == Catch::Approx(0.5));
  CHECK(run["geomean"].get<double>() == Catch::Approx(std::sqrt(0.5)));
  CHECK(json["runs"][1]["differences"].empty());
}

TEST_CASE("report writes what the run wrote") {
  const Bench bench;
  const CliRun run = bench.run("r.json", {"--csv", "1.csv", "--junit", "1.xml", "--markdown", "1.md"});
  const CliRun again = bench.tbench(
      {"report", "r.json", "--csv", "2.csv", "--junit", "2.xml", "--markdown", "2.md", "--json", "2.json"});
  CHECK(again.code == 0);
  CHECK(again.out == run.out);
  CHECK(again.out.find('\x1b') == std::string::npos);
  for (const std::string kind : {"csv", "xml", "md"}) CHECK(bench.text("1." + kind) == bench.text("2." + kind));
  CHECK(bench.text("2.json") == bench.text("r.json"));
}

TEST_CASE("report writes what a run against a baseline wrote") {
  const Bench bench;
  bench.take_baseline();
  std::string verdict;
  SECTION("a missing case") {
    bench.write_suite({"a"});
    verdict = "1 missing";
  }
  SECTION("a broken case") {
    bench.write("b.txt", "no number\n");
    verdict = "1 broken";
  }
  SECTION("a slower case") {
    bench.script("a", {130});
    bench.script("b", {110});
    verdict = "1 slower, 1 same";
  }
  const CliRun run = bench.run("r.json", {"--baseline", "base.json", "--max-regression", "20%", "--csv", "1.csv",
                                          "--junit", "1.xml", "--markdown", "1.md"});
  bench.write("base.json", "gone");
  const CliRun again = bench.tbench(
      {"report", "r.json", "--csv", "2.csv", "--junit", "2.xml", "--markdown", "2.md", "--json", "2.json"});
  CHECK_THAT(again.out, ContainsSubstring("\nFAIL: ") && ContainsSubstring(verdict));
  CHECK(again.out == run.out);
  for (const std::string kind : {"csv", "xml", "md"}) CHECK(bench.text("1." + kind) == bench.text("2." + kind));
  CHECK(bench.text("2.json") == bench.text("r.json"));

  bench.run("next.json", {"--baseline", "r.json"});
  CHECK(!bench.json("next.json").at("baseline").contains("baseline"));
}

TEST_CASE("no report shows the value of a variable in env") {
  const Bench bench;
  const auto suite = [](std::string_view mode) {
    return fmt::format(R"(cases: [{{command: 'test $(expr length "$T") = 7', repeats: 1, limit: {{max: 1e-3}},
                                    env: [{{T: "${{SECRET}}", MODE: {}}}, {{T: "x${{SECRET}}"}}]}}])",
                       mode);
  };
  const auto tbench = [&](const Arguments& arguments, const std::string& secret = "hunter2") {
    return bench.tbench(arguments, {{"SECRET", secret}});
  };
  bench.write("a.yaml", suite("old"));
  bench.write("b.yaml", suite("new"));
  tbench({"run", "a.yaml", "--json", "a.json"});
  const CliRun run = tbench({"run", "b.yaml", "--baseline", "a.json", "--ignore", "env", "--json", "b.json", "--csv",
                             "r.csv", "--junit", "r.xml", "--markdown", "r.md"});
  CHECK_THAT(run.out, ContainsSubstring(R"(T: "${SECRET}")") && ContainsSubstring(R"("MODE":"new")"));
  for (const std::string& text : {run.out, run.err, bench.text("r.csv"), bench.text("r.xml"), bench.text("r.md")})
    CHECK_THAT(text, !ContainsSubstring("hunter2"));

  tbench({"run", "--case", bench.json("b.json")["cases"][0]["reproduce"], "--json", "c.json"});
  CHECK(bench.json("c.json")["cases"][0]["id"] == bench.json("b.json")["cases"][0]["id"]);
  CHECK(bench.json("c.json")["cases"][0]["gate"] == "limit");

  CHECK(tbench({"run", "a.yaml", "--json", "a.json", "--resume"}).code == 1);
  const CliRun changed = tbench({"run", "a.yaml", "--json", "a.json", "--resume"}, "other");
  CHECK(changed.code == 2);
  CHECK_THAT(changed.err, ContainsSubstring("now has another value") && !ContainsSubstring("hunter2"));
}

TEST_CASE("bad use of results files is refused before anything runs") {
  const Bench bench;
  bench.take_baseline();
  const std::string base = bench.text("base.json");
  bench.write("cut.json", base.substr(0, 200));
  REQUIRE(bench.tbench({"plan", "suite.yaml", "--json", "plan.json"}).code == 0);
  const std::pair<Arguments, std::string> rows[] = {
      {{"compare", "base.json"}, "at least two"},
      {{"compare", "base.json", "absent.json"}, "absent.json"},
      {{"compare", "base.json", "cut.json"}, "cut.json is cut short"},
      {{"compare", "base.json", "plan.json"}, "plan.json is a plan"},
      {{"compare", "base.json", "base.json", "--ignore", "dtpye"}, "did you mean dtype"},
      {{"compare", "base.json", "base.json", "--max-regression", "5"}, "5%"},
      {{"compare", "base.json", "base.json", "--json", "./base.json"}, "overwrite an input"},
      {{"report", "base.json", "--trace", "t.json"}, "has no profile"},
      {{"report", "suite.yaml"}, "not a results file"},
      {{"report", "base.json", "--csv", "same", "--junit", "same"}, "both name"},
      {{"report", "base.json", "--csv", "base.json/below"}, "base.json/below"},
      {{"run", "suite.yaml", "--markdown", "suite.yaml"}, "overwrite an input"},
      {{"run", "suite.yaml", "--baseline", "base.json", "--json", "base.json"}, "overwrite an input"},
      {{"run", "suite.yaml", "--max-regression", "5%"}, "needs --baseline"},
      {{"run", "suite.yaml", "--resume"}, "needs --json"},
      {{"run", "--case", "{command: sh next.sh a}", "--baseline", "base.json"}, "no case in common"},
  };
  for (const auto& [arguments, message] : rows) {
    const CliRun run = bench.tbench(arguments);
    INFO(run.text());
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring(message));
  }
  CHECK(bench.text("a.runs").empty());
  CHECK(bench.text("base.json") == base);
}

TEST_CASE("`--resume` runs only what is left, and refuses another suite or machine") {
  const Bench bench;
  REQUIRE(bench.run("r.json", {"--resume", "--label", "kept"}).code == 0);
  Json cut = bench.json("r.json");
  cut["complete"] = false;
  cut["cases"].erase(0);
  bench.write("r.json", cut.dump());

  const auto refused = [&](const std::string& cause) {
    const std::string before = bench.text("r.json");
    const CliRun run = bench.run("r.json", {"--resume"});
    CHECK(run.code == 2);
    CHECK_THAT(run.err, ContainsSubstring(cause));
    CHECK(bench.text("r.json") == before);
  };
  SECTION("the same") {
    CHECK(bench.run("r.json", {"--resume"}).code == 0);
    CHECK(bench.workers("a") == 2);
    CHECK(bench.workers("b") == 1);
    const Json whole = bench.json("r.json");
    CHECK(whole["complete"] == true);
    CHECK(whole["label"] == "kept");
    CHECK(whole["cases"][0]["name"] == "a");
    CHECK(whole["cases"][1] == cut["cases"][0]);
  }
  SECTION("other cases") {
    bench.write_suite({"a"});
    refused("another suite");
  }
  SECTION("other gates") {
    bench.write_suite({"a", "b"}, "{max_error: 1%}");
    refused("another suite");
  }
  SECTION("another machine") {
    cut["machine"]["hostname"] = "elsewhere";
    bench.write("r.json", cut.dump());
    refused("another machine (host name: elsewhere");
  }
}

TEST_CASE("`--resume` keeps the baseline of a gated run, and its verdict") {
  const Bench bench;
  bench.take_baseline();
  bench.script("a", {150, 150, 150, 100});
  REQUIRE(bench.run("r.json", {"--baseline", "base.json"}).code == 1);
  const Json gated = bench.json("r.json");

  SECTION("finished") {
    CHECK(bench.run("r.json", {"--resume"}).code == 1);
    CHECK(bench.json("r.json") == gated);
    CHECK(bench.workers("a") == 3);
  }
  SECTION("stopped") {
    Json cut = gated;
    cut["complete"] = false;
    cut["cases"] = Json::array();
    bench.write("r.json", cut.dump());
    CHECK(bench.tbench({"report", "r.json"}).code == 0);
    bench.script("a", {150});
    CHECK(bench.run("r.json", {"--resume"}).code == 1);
    CHECK(bench.json("r.json")["baseline"] == gated["baseline"]);
  }
}

TEST_CASE("a lower isa is named as the difference, with the kernels") {
  const Bench bench;
  bench.write("suite.yaml",
              "cases: [{op: matmul, m: 64, n: 64, k: 64, threads: 1, iterations: 2, method: plain, max_error: off}]");
  REQUIRE(bench.run("full.json").code == 0);
  const Json isa = bench.json("full.json")["machine"]["isa"];
  if (isa != "avx2" && !isa.dump().starts_with("\"avx512") && isa != "amx") SKIP("needs AVX2");
  REQUIRE(bench.run("low.json", {"--set", "isa=sse41"}).code == 0);
  CHECK_THAT(bench.tbench({"compare", "full.json", "low.json"}).err, ContainsSubstring("--ignore isa"));
  bench.tbench({"compare", "full.json", "low.json", "--ignore", "isa", "--json", "c.json"});
  const std::string differences = bench.json("c.json")["runs"][0]["differences"].dump();
  const auto kernel = [&](const std::string& file) {
    return bench.json(file)["cases"][0]["placement"][0]["kernel"].dump();
  };
  CHECK_THAT(differences,
             ContainsSubstring(R"("instruction set (isa), in 1 case","base":)" + isa.dump() + R"(,"other":"sse41")"));
  CHECK_THAT(differences, ContainsSubstring(kernel("full.json") + R"(,"other":)" + kernel("low.json")));
}

}  // namespace
}  // namespace tbench::test
