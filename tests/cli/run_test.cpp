#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/processes.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

const std::string quick = "defaults: {threads: 1, iterations: 2, method: plain, max_error: off}\n";

std::string relu_by(std::string_view kernel, std::string_view more = "") {
  return fmt::format("{{op: relu, shape: 64, impl: '{}', {}}}", test_kernel(kernel), more);
}

CliRun run_cases(const std::string& cases, const std::vector<std::string>& flags = {},
                 const CliSettings& settings = {}) {
  return run_suite_text(quick + "cases: [" + cases + "]\n", flags, settings);
}

}  // namespace

TEST_CASE("a suite gives checked results, in its order") {
  const CliRun run = run_cases("{op: matmul, m: [8, 16], n: 8, k: 8}, {op: sigmoid, shape: 4x4}", {"--label", "mine"});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.json["complete"] == true);
  CHECK(run.json["label"] == "mine");
  CHECK(run.json["machine"]["libraries"].contains("oneDNN"));
  REQUIRE(run.json["cases"].size() == 3);
  CHECK(run.result(1)["flops"] == 2 * 16 * 8 * 8);
  for (const Json& result : run.json["cases"]) {
    CHECK(result["status"] == "pass");
    CHECK(result["check"]["status"] == "ok");
    CHECK(result["values"].size() == 3);
    CHECK(result["peak_memory"] > 1'000'000);
    CHECK(result["placement"][0]["device"] == "cpu:0");
  }
  CHECK_THAT(run.err, ContainsSubstring("[3/3] sigmoid: pass"));
  CHECK((run.out + run.err).find('\x1b') == std::string::npos);
}

TEST_CASE("statuses give their exit codes") {
  const std::string good = relu_by("relu");
  const std::string too_slow = relu_by("relu_spins", "limit: {max: 1}");
  const auto [cases, status, code] = GENERATE_COPY(table<std::string, std::string, int>({
      {relu_by("declines", "optional: true") + "," + good, "skipped", 0},
      {"{op: relu, shape: 8, device: 'cuda:99', optional: true}," + good, "skipped", 0},
      {too_slow, "fail", 1},
      {relu_by("relu_one_wrong"), "wrong", 1},
      {relu_by("relu_right_once"), "wrong", 1},
      {relu_by("crashes") + "," + too_slow, "error", 1},
      {relu_by("declines") + "," + good, "error", 3},
      {relu_by("crashes", "optional: true") + "," + good, "error", 3},
      {relu_by("relu", "optional: true, require: {cores: 100000}") + "," + good, "error", 3},
      {relu_by("declines", "optional: true"), "skipped", 3},
  }));
  const CliRun run = run_cases(cases);
  INFO(cases << "\n" << run.text());
  CHECK(run.result()["status"] == status);
  CHECK(run.result()["reason"].is_string());
  CHECK(run.code == code);
}

TEST_CASE("a worker that crashes, exits, hangs or wants too much costs its own case alone") {
  const auto [broken, reason] = GENERATE(table<std::string, std::string>({
      {relu_by("crashes"), "the worker was killed by SIG"},
      {relu_by("exits"), "the worker exited with code 0"},
      {relu_by("hangs", "timeout: 300ms"), "the `timeout` of 0.3 s"},
      {"{op: relu, shape: 1000000x10000000}", "available"},
  }));
  const ProcessMark mark;
  const CliRun run = run_cases(broken + "," + relu_by("relu"), {}, mark.settings());
  INFO(run.text());
  CHECK(run.code == 3);
  CHECK(run.result(0)["status"] == "error");
  CHECK_THAT(run.result(0)["reason"], ContainsSubstring(reason));
  CHECK(run.result(1)["status"] == "pass");
  CHECK(mark.survivors() == "");
}

TEST_CASE("what a kernel prints reaches neither stdout nor stderr, unless asked for") {
  const CliRun run = run_cases(relu_by("relu_prints"), {"--format", "json", "--quiet"});
  CHECK(Json::parse(run.out)["cases"][0]["status"] == "pass");
  CHECK(run.err == "");
  const CliRun verbose = run_cases(relu_by("relu_prints"), {"--format", "json", "--quiet", "--verbose"});
  CHECK(Json::accept(verbose.out));
  CHECK(verbose.err != "");
}

TEST_CASE("a failure prints a line that reproduces it") {
  const CliRun run = run_cases(relu_by("relu_one_wrong"));
  const size_t start = run.out.find("tbench run --case");
  REQUIRE(start != std::string::npos);
  const std::string line = run.out.substr(start, run.out.find('\n', start) - start);
  ProcessSpec shell = tbench_spec({});
  shell.arguments = {"sh", "-c", "PATH=$0:$PATH; " + line + " --format json", build_folder() / "bin"};
  const Json again = Json::parse(run_process(shell).out)["cases"][0];
  CHECK(again["id"] == run.result()["id"]);
  CHECK(again["status"] == "wrong");
}

TEST_CASE("env reaches the worker") {
  const CliRun run = run_cases(relu_by("relu_spins", "env: {SPIN_US: 5000}"));
  CHECK(run.result()["minimum"] >= 5000);
}

TEST_CASE("tensors are saved under each case's number, and a profile is kept") {
  const ScratchFolder folder;
  const CliRun run =
      run_cases("{op: [relu, add], shape: 8}", {"--save-tensors", "saved", "--profile"}, {.folder = folder.path()});
  INFO(run.text());
  for (const char* file : {"0/in0.npy", "0/out0.npy", "1/in1.npy"}) CHECK(exists(folder.path() / "saved" / file));
  CHECK(run.result()["profile"].size() == 1);
}

TEST_CASE("`--json` can name a stream, which gets one document") {
  const CliRun run = tbench_cli({"run", "--case", "{command: 'true', repeats: 1}", "--case",
                                 "{command: ':', repeats: 1}", "--json", "/dev/stderr", "--quiet"});
  CHECK(Json::parse(run.err)["cases"].size() == 2);
}

TEST_CASE("a plan shows costs and times nothing") {
  const ScratchFolder folder;
  const auto suite = folder.write("suite.yaml", R"(
cases:
  - {op: matmul, m: 4, n: 5, k: 6, threads: [1, 2]}
  - {command: touch ran}
  - {op: relu, shape: 8, device: 'cuda:99', optional: true}
  - {op: relu, shape: 1000000x10000000}
  - {op: relu, shape: 8}
)");
  const CliRun run = tbench_json({"plan", suite}, {.folder = folder.path()});
  INFO(run.text());
  CHECK(run.code == 3);
  std::vector<std::string> statuses;
  for (const Json& result : run.json["cases"]) statuses.push_back(result["status"]);
  CHECK(statuses == std::vector<std::string>{"planned", "planned", "planned", "skipped", "error", "planned"});
  CHECK(run.result(1)["flops"] == 240);
  CHECK(run.result(1)["threads"] == 2);
  CHECK(run.result(1)["values"].empty());
  CHECK_FALSE(exists(folder.path() / "ran"));
}
