#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "base/npy.hpp"
#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

namespace fs = std::filesystem;

constexpr const char* kDefaults = "defaults: {threads: 1, method: plain, iterations: 2, max_error: off}\ncases:\n";

struct Row {
  const char* symbol;
  const char* keys;
  const char* status;
  const char* reason = "";
};

/// One suite, so that it also shows that no kernel disturbs the cases after it.
CliRun run_rows(const std::vector<Row>& rows) {
  std::string suite = kDefaults;
  for (const Row& row : rows) suite += fmt::format("  - {{impl: '{}', {}}}\n", test_kernel(row.symbol), row.keys);
  const CliRun run = run_suite_text(suite);
  INFO(run.text());
  for (size_t i = 0; i < rows.size(); ++i) {
    CAPTURE(rows[i].symbol, rows[i].keys);
    CHECK(run.result(i)["status"] == rows[i].status);
    CHECK_THAT(run.result(i)["reason"].dump(), ContainsSubstring(rows[i].reason));
  }
  return run;
}

constexpr const char* kRelu = "op: relu, shape: 100000";
constexpr const char* kOptionalRelu = "op: relu, shape: 100000, optional: true";

}  // namespace

TEST_CASE("a user's kernel that is right passes") {
  const CliRun run = run_rows({{"relu", kRelu, "pass"},
                               {"relu", "expr: 'maximum(x, 0)', shape: 33", "pass"},
                               {"relu", "op: relu, shape: 2x3x5x7, feed: copy, cache: cold", "pass"},
                               {"relu_prints", kRelu, "pass"},
                               {"relu_backward", "op: relu, shape: 2x3x5x7, pass: backward", "pass"},
                               {"copy", "op: copy, shape: 9x11, dtype: bf16", "pass"},
                               {"global_avgpool", "op: global_avgpool, shape: 2x3x5x7, layout: nhwc", "pass"},
                               {"global_avgpool", "op: global_avgpool, shape: 2x3x5x7, layout: nchw", "pass"},
                               {"relu", "graph: {inputs: {x: 33}, nodes: [{op: relu}, {op: abs}]}", "pass"},
                               {"linear", "op: linear, shape: 5x7, features: 3", "pass"}});
  CHECK(run.code == 0);
  CHECK(run.result()["placement"][0]["kernel"] == "libtbench_test_kernels.so:relu");
  CHECK_THAT(run.out, !ContainsSubstring("chatter"));
}

TEST_CASE("a user's kernel that is wrong anywhere, or at any time, is wrong") {
  const CliRun run = run_rows({{"relu_one_wrong", kRelu, "wrong"},
                               {"relu_skips_last", kRelu, "wrong"},
                               {"relu_right_once", kRelu, "wrong"},
                               {"relu_ahead", kRelu, "wrong"},
                               {"does_nothing", kRelu, "wrong"},
                               {"copy", kRelu, "wrong"},
                               {"relu", "graph: {inputs: {x: 33}, nodes: [{op: relu}, {op: sqrt}]}", "wrong"},
                               {"copy", "op: relu, shape: 2x3x5x7", "wrong", "layout nhwc"},
                               {"copy", "op: relu, shape: 64, pass: backward", "wrong"},
                               {"relu_backward_unmasked", "op: relu, shape: 64, pass: backward", "wrong"}});
  CHECK(run.code == 1);
}

TEST_CASE("a user's kernel that gains from seeing the same tensors again is wrong") {
  const CliRun run = run_rows({{"relu_only_over_nan", kRelu, "wrong", "does not overwrite what its output held"},
                               {"relu_glances_at_output", kRelu, "wrong", "does not overwrite what its output held"},
                               {"relu_remembers_output", kRelu, "wrong", "on new inputs, relu["},
                               {"relu_memoises", "op: relu, shape: 1000", "wrong", "on the same ones again"}});
  CHECK(run.code == 1);
}

TEST_CASE("a user's kernel that misbehaves is an error, even in an optional case") {
  const CliRun run =
      run_rows({{"crashes", kOptionalRelu, "error", "SIGSEGV"},
                {"exits", kOptionalRelu, "error"},
                {"hangs", "op: relu, shape: 8, timeout: 500ms", "error", "time"},
                {"fails", kOptionalRelu, "error", "returned 7"},
                {"declines_later", kOptionalRelu, "error", "after it had done the case"},
                {"relu_writes_after", kOptionalRelu, "error", "past the end of outputs[0] (100000, f32)"},
                {"relu_writes_before", kOptionalRelu, "error", "before the start of outputs[0]"},
                {"relu_in_place", kOptionalRelu, "error", "wrote to inputs[0]"},
                {"absent", kOptionalRelu, "error", "no symbol 'absent'"},
                {"relu", kRelu, "pass"}});
  CHECK(run.code == 3);
}

TEST_CASE("a user's kernel may decline a case") {
  run_rows({{"declines", kRelu, "error", "cannot do this case"},
            {"declines", kOptionalRelu, "skipped", "cannot do this case"},
            {"declines_early", kOptionalRelu, "skipped", "declines_early_prepare"},
            {"relu", "op: relu, shape: 8, dtype: bf16, optional: true", "skipped"}});
}

TEST_CASE("a library is found from its suite, hashed, prepared once and destroyed") {
  const ScratchFolder folder;
  const auto log = folder.write("log", "");
  const auto library = folder.write("suite/libmine.so", file_text(test_kernel_library()));
  const auto suite = folder.write(
      "suite/mine.yaml", std::string(kDefaults) + "  - {op: linear, shape: 5x7, features: 3, impl: libmine.so:linear}");
  const auto run = [&] {
    return tbench_json({"run", suite}, {.environment = {{"KERNEL_LOG", log}}, .folder = folder.path()});
  };

  const CliRun first = run();
  INFO(first.text());
  CHECK(first.code == 0);
  CHECK_THAT(file_text(log), Catch::Matchers::Matches("prepare threads=1 .*\"features\":3.*\ndestroy .*\n"));

  const auto resume = [&] { return tbench_cli({"run", suite, "--json", folder.path() / "kept.json", "--resume"}); };
  CHECK(resume().code == 0);
  CHECK(resume().code == 0);

  folder.write("suite/libmine.so", file_text(library) + "rebuilt");
  const CliRun refused = resume();
  CHECK(refused.code == 2);
  CHECK_THAT(refused.err, ContainsSubstring("another build of"));
  const CliRun second = run();
  CHECK(first.result().at("library_hash").get<std::string>().size() == 64);
  CHECK(first.result().at("library_hash") != second.result().at("library_hash"));
  CHECK(first.result()["id"] == second.result()["id"]);

  fs::remove(library);
  const CliRun missing = run();
  CHECK(missing.code == 3);
  CHECK_THAT(missing.result()["reason"].dump(), ContainsSubstring("libmine.so does not exist"));
}

TEST_CASE("the worked example races oneDNN") {
  const ScratchFolder folder;
  folder.write("libmine.so", file_text(test_kernel_library().replace_filename("libtbench_example_kernels.so")));
  const auto suite = folder.write("race.yaml", file_text(source_folder() / "examples/race.yaml"));
  const CliRun run =
      tbench_json({"run", suite, "--max-error", "off", "--set", "iterations=1", "--set", "method=plain"});
  INFO(run.text());
  CHECK(run.code == 0);
  REQUIRE(run.json["cases"].size() == 6);
  for (const Json& result : run.json["cases"]) {
    CHECK(result["check"]["status"] == "ok");
    if (result["params"]["impl"] != "onednn") CHECK(result["speedup"]["ratio"] > 0);
  }
}

TEST_CASE("a suite in a folder whose name is not UTF-8 finds its files, and runs where it is") {
  const ScratchFolder scratch;
  const fs::path folder = scratch.path() / "caf\xE9";
  const fs::path suite = scratch.write(folder / "suite.yaml", std::string(kDefaults) + R"(
  - {command: 'cat suite.yaml; echo é$WORD', cwd: ., log: run.log, env: {WORD: ü}, repeats: 1}
  - {op: relu, shape: 8, impl: './mine.so:relu', data: {x: x.npy}}
)");
  fs::copy_file(test_kernel_library(), folder / "mine.so");
  write_npy(folder / "x.npy", HostTensor(DType::f32, {8}, std::vector<float>(8, 1)));
  CHECK(tbench_cli({"plan", suite}).code == 0);
  const CliRun run = tbench_json({"run", suite, "--save-tensors", folder / "saved"});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(file_text(folder / "run.log") == file_text(suite) + "éü\n");
  CHECK(exists(folder / "saved/1/out0.npy"));
  CHECK_THAT(tbench_cli({"run", "--case", run.result(0)["reproduce"]}).err, ContainsSubstring("not UTF-8"));
  CHECK(std::distance(fs::directory_iterator(scratch.path()), {}) == 1);
}
