// The commands that help to write a suite.
#include <fmt/format.h>
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <filesystem>

#include "base/npy.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/onnx_models.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("init writes a suite that can be planned, and never overwrites one") {
  const ScratchFolder folder;
  REQUIRE(tbench_cli({"init"}, {.folder = folder.path()}).code == 0);
  const CliRun plan = tbench_json({"plan", "suite.yaml"}, {.folder = folder.path()});
  INFO(plan.text());
  CHECK(plan.code == 0);
  CHECK(plan.json["cases"].size() == 6);

  const auto mine = folder.write("suite.yaml", "mine");
  CHECK(tbench_cli({"init"}, {.folder = folder.path()}).code == 2);
  CHECK(file_text(mine) == "mine");
}

TEST_CASE("a shipped suite is found by name from any folder, unless a file has that name") {
  const ScratchFolder folder;
  CHECK(tbench_json({"plan", "quick"}, {.folder = folder.path()}).json["suite"] == "quick");
  CHECK_THAT(tbench_cli({"plan", "quik"}, {.folder = folder.path()}).err, ContainsSubstring("did you mean quick?"));
  folder.write("quick", "{name: mine, cases: [{command: date}]}");
  CHECK(tbench_json({"plan", "quick"}, {.folder = folder.path()}).json["suite"] == "mine");
}

TEST_CASE("the suite that uses every key runs") {
  const ScratchFolder folder;
  write_npy(folder.path() / "images.npy", HostTensor(DType::f32, {4, 4, 8, 8}, std::vector<float>(4 * 4 * 8 * 8, 1)));
  write_onnx(folder.path() / "models/encoder.onnx", kEncoder);
  std::filesystem::create_symlink(build_folder() / "tests/cli/libfaulty_runtime.so", folder.path() / "ort.so");
  folder.write("k.py", "def f(x): return x + x\ndef g(x): return 2 * x\n");
  const auto suite = folder.write("suite.yaml", file_text(source_folder() / "tests/suite/every_key.yaml"));
  const CliRun run = tbench_json({"run", suite, "--set", "patience=0s", "--set", "max_regression=off"});
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.json["complete"] == true);
}

TEST_CASE("a bad suite exits with 2 before anything runs") {
  const ScratchFolder folder;
  const CliRun run =
      run_suite_text("cases: [{command: touch ran}, {op: relu, shape: 0}]", {}, {.folder = folder.path()});
  CHECK(run.code == 2);
  CHECK(run.out.empty());
  CHECK_THAT(run.err, ContainsSubstring(":1:49: shape:"));
  CHECK_FALSE(std::filesystem::exists(folder.path() / "ran"));
}

TEST_CASE("ops lists keys with their defaults") {
  CHECK_THAT(tbench_cli({"ops"}).out, ContainsSubstring("m, n, k, batch=1") && ContainsSubstring("resnet50"));
  CHECK_THAT(tbench_cli({"ops", "Conv2D"}).out,
             ContainsSubstring("dilation") && ContainsSubstring("bf16") && !ContainsSubstring("teardown"));
  const CliRun unknown = tbench_cli({"ops", "matmull"});
  CHECK(unknown.code == 2);
  CHECK_THAT(unknown.err, ContainsSubstring("did you mean matmul?"));
}

TEST_CASE("ops lists an op's inputs, and the dtypes that the backend takes") {
  const auto described = [](const char* op) {
    return tbench_cli({"ops", op}, {.environment = {{"ONEDNN_MAX_CPU_ISA", "SSE41"}}}).out;
  };
  CHECK_THAT(described("conv2d"), ContainsSubstring("x (2x16x8x8), weight (32x16x3x3), bias (32)\n"));
  CHECK_THAT(described("relu"),
             ContainsSubstring("cpu here            f32, bf16, f16, i8, i16, i32, i64, u8, u16, u32, bool\n"));
#ifdef __x86_64__
  CHECK_THAT(described("matmul"), ContainsSubstring("cpu here            f32, i8\n"));
#endif
}

TEST_CASE("the suite's schema refers only to what it defines") {
  const Json schema = Json::parse(tbench_cli({"schema", "suite"}).out);
  CHECK(schema["$defs"]["keys"]["properties"].contains("filters"));
  const Json leaves = schema.flatten();
  for (const auto& leaf : leaves.items()) {
    if (!leaf.key().ends_with("/$ref")) continue;
    CAPTURE(leaf.key());
    CHECK(schema.contains(Json::json_pointer(leaf.value().get<std::string>().substr(1))));
  }
  CHECK(Json::parse(tbench_cli({"schema", "results"}).out)["properties"].contains("cases"));
}

TEST_CASE("bash completes commands, flags, choices and suites") {
  const ScratchFolder folder;
  folder.write("completion.bash", tbench_cli({"completion", "bash"}).out);
  const auto offered = [&](std::string_view words) {
    const std::string script = fmt::format(
        R"(. ./completion.bash; COMP_WORDS=(tbench {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _tbench; echo "${{COMPREPLY[*]}}")",
        words);
    return run_process({.arguments = {"bash", "-c", script}, .folder = folder.path()}).out;
  };
  CHECK(offered("pl") == "plan\n");
  CHECK(offered("run --fil") == "--filter\n");
  CHECK(offered("run --format au") == "autotest\n");
  CHECK(offered("run qui") == "quick\n");
  CHECK(offered("run --json comp") == "completion.bash\n");
}
