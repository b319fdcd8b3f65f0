// `metrics`, `count`, `accept` and `--for` through the real program. Commands print their own figures, so each outcome
// is certain.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string figures_text(const CliRun& run) {
  std::string text;
  for (const Json& result : run.json["cases"]) {
    text += fmt::format("{} {} {}\n", result["name"].get<std::string>(), result["status"].get<std::string>(),
                        result["average"].dump());
  }
  return text;
}

TEST_CASE("each of a command's metrics is a case, and all come from the same runs") {
  const ScratchFolder folder;
  const CliRun run = run_suite_text(R"yaml(
cases:
  - name: serve
    command: echo $BATCH >> runs; echo "$((BATCH * 10)) tokens/s, $((BATCH * 3)) ms"
    env: {BATCH: [1, 4]}
    versus: {env.BATCH: 1}
    repeats: 2
    metrics:
      lost: {regex: '(\d+) MB', unit: MB}
      rate: {regex: '(\d+) tokens', unit: tokens/s}
      wait: {regex: '(\d+) ms', unit: ms, limit: {max: 5}, count: 2})yaml",
                                    {}, {.folder = folder.path()});
  INFO(run.text());
  CHECK(figures_text(run) ==
        "serve_BATCH_1.lost error null\nserve_BATCH_1.rate pass 10.0\nserve_BATCH_1.wait pass 3.0\n"
        "serve_BATCH_4.lost error null\nserve_BATCH_4.rate pass 40.0\nserve_BATCH_4.wait fail 12.0\n");
  CHECK(file_text(folder.path() / "runs") == "1\n4\n4\n1\n");
  CHECK(run.result(4)["speedup"]["ratio"] == 4);
  CHECK(run.result(5)["speedup"]["ratio"] == 0.25);
  CHECK(run.json["total"]["env.BATCH=4"] == 24000);
  const CliRun again = tbench_json({"run", "--case", run.result(5)["reproduce"]}, {.folder = folder.path()});
  CHECK(again.result()["id"] == run.result(5)["id"]);
  CHECK(again.code == 1);
}

TEST_CASE("a failed run is the error of every metric, and each has its own best") {
  const std::string metrics =
      R"(metrics: {a: {regex: 'a(\d)', unit: ms, best: time}, b: {regex: 'b(\d)', unit: ms, best: time}})";
  const CliRun failed = run_suite_text("cases: [{command: echo a1 b2; exit 7, " + metrics + "}]");
  CHECK(figures_text(failed) == "command.a error null\ncommand.b error null\n");
  CHECK_THAT(failed.result(1)["reason"].dump(), ContainsSubstring("exited with code 7"));
  const CliRun swept = run_suite_text("cases: [{command: echo $OUT, env: {OUT: [a1b4, a2b3]}, " + metrics + "}]");
  CHECK((swept.result(0)["best"] == true && swept.result(1)["best"] == false && swept.result(3)["best"] == true));
}

TEST_CASE("the best rate is one whose other figures keep their limits") {
  const CliRun run = run_suite_text(R"yaml(
cases:
  - name: serve
    command: echo "$((BATCH * 10)) tokens/s, $((BATCH * 20)) ms"
    env: {BATCH: [1, 4, 16]}
    metrics:
      rate: {regex: '(\d+) tokens', unit: tokens/s, best: throughput}
      wait: {regex: '(\d+) ms', unit: ms, limit: {max: 200}})yaml");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK((run.result(2)["best"] == true && run.result(4)["best"] == false));
  CHECK(run.result(5)["status"] == "excluded");
}

TEST_CASE("a swept value reaches a command as a variable, and is never run") {
  const ScratchFolder folder;
  const CliRun run = run_suite_text(R"yaml(
cases: [{command: 'printf "%s" "${TEXT}" | wc -c', env: {TEXT: ['$(touch ran)', '"; touch ran; "']}, metric: {regex: '(\d+)'}}])yaml",
                                    {}, {.folder = folder.path()});
  CHECK((run.result(0)["average"] == 12 && run.result(1)["average"] == 15));
  CHECK_FALSE(exists(folder.path() / "ran"));
}

TEST_CASE("mistakes in metrics, counts, prices and burn-ins are named") {
  using Words = std::vector<std::string>;
  const auto with_case = [](const std::string& keys) { return Words{"run", "--case", "{command: a, " + keys + "}"}; };
  const auto [arguments, cause] = GENERATE_COPY(table<Words, const char*>({
      {with_case("count: 2, metric: {regex: (a), unit: tokens/s}"), "only times add up"},
      {with_case("metric: {regex: (a)}, metrics: {b: {regex: (b)}}"), "has `metric` too"},
      {with_case("metrics: {b: {regex: (b), limt: {max: 1}}}"), "did you mean limit?"},
      {with_case("metrics: {b: {unit: ms}}"), "regex"},
      {with_case("metrics: {regex: (b)}"), "a name and a mapping"},
      {with_case("metrics: [a, b]"), "write it as in"},
      {with_case("limit: {scaling: 50%}"), "a tensor case on the CPU"},
      {{"run", "quick", "--for", "soon"}, "--for: "},
      {{"run", "quick", "--for", "1s", "--resume"}, "does not work with --resume"},
      {{"compare", "a.json", "b.json", "--price", "0,34,0,51"}, "0 is no price"},
      {{"compare", "a.json", "b.json", "--price", "1"}, "1 price for 2 files"},
  }));
  const CliRun run = tbench_cli(arguments);
  CHECK(run.code == 2);
  CHECK_THAT(run.err, ContainsSubstring(cause));
}

TEST_CASE("a burn-in repeats the suite until its time is up or every case is broken") {
  const ScratchFolder folder;
  const auto burn_in = [&](const std::string& script, const std::string& length) {
    std::filesystem::remove(folder.path() / "laps");
    return run_suite_text("cases: [{command: 'echo >> laps; n=$(wc -l < laps); " + script +
                              "', metric: {regex: '(\\d+)', unit: ms}, repeats: 1, accept: true}]",
                          {"--for", length}, {.folder = folder.path()});
  };
  const CliRun broken = burn_in("[ $n -lt 8 ] && echo $((n > 3 ? 900 : 100))", "1h");
  INFO(broken.text());
  CHECK(broken.code == 3);
  CHECK(broken.result()["laps"].size() == 7);
  CHECK_THAT(broken.out,
             ContainsSubstring("Over time") && ContainsSubstring("+800.0%") && ContainsSubstring("rejected"));
  const CliRun once = burn_in("echo 5", "1ns");
  CHECK(once.json["acceptance"][0]["verdict"] == "accepted");
  CHECK_THAT(once.result()["warnings"].dump(), ContainsSubstring("it takes 6 laps"));
  const CliRun resumed = tbench_cli({"run", "--case", once.result()["reproduce"], "--resume", "--json",
                                     folder.write("burn-in.json", once.json.dump())});
  CHECK_THAT(resumed.err, ContainsSubstring("is from a run with --for"));
}

TEST_CASE("a known good host's results are the standard for another") {
  const ScratchFolder folder;
  const std::string suite = "cases: [{command: 'echo ${MS:-10}', metric: {regex: '(\\d+)', unit: ms}, accept: true}]";
  const std::string good = folder.write("good.json", run_suite_text(suite).json.dump());
  const CliRun slow = run_suite_text(suite, {"--baseline", good}, {.environment = {{"MS", "1000"}}});
  CHECK(slow.json["acceptance"][0]["verdict"] == "rejected");
  CHECK_THAT(slow.json["acceptance"][0]["reason"].dump(), ContainsSubstring("slower than the baseline"));
  const std::string more = suite.substr(0, suite.size() - 1) + ", {command: 'true', accept: true, max_error: off}]";
  const CliRun partial =
      run_suite_text(suite, {"--baseline", folder.write("more.json", run_suite_text(more).json.dump())});
  CHECK(partial.json["acceptance"][0]["verdict"] == "undecided");
}

TEST_CASE("scaling is held against an earlier case on one thread") {
  const std::string cases = R"(
defaults: {op: matmul, m: 64, n: 64, k: 64, threads: 1, iterations: 2, method: plain, max_error: off}
cases: [{name: first}, {name: second, limit: {scaling: 100%}, m: 1, n: 1, k: 1}])";
  CHECK_THAT(run_suite_text(cases).result(1)["reason"].dump(), ContainsSubstring("of the work of first"));
  CHECK_THAT(run_suite_text(cases, {"--filter", "second"}).result()["warnings"].dump(),
             ContainsSubstring("was not applied"));
}

TEST_CASE("help lists each shipped suite with what it is for") {
  CHECK_THAT(tbench_cli({"--help"}).out, ContainsSubstring("\n  accept-cpu  ") && ContainsSubstring("  A first run\n"));
}

}  // namespace
}  // namespace tbench::test
