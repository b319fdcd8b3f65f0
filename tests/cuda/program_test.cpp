// A copy of the real program, with the simulated module or a broken one in place of its own.
#include <fmt/format.h>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>

#include "support/cli.hpp"
#include "support/files.hpp"

namespace tbench::test {
namespace {

namespace fs = std::filesystem;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

fs::path simulator_file(const std::string& name) { return build_folder() / "tests/cuda/simulator" / name; }

class Installation {
 public:
  /// `module` is one of the simulator's files, or empty for none.
  explicit Installation(const std::string& module) {
    for (const char* folder : {"bin", "lib/tbench", "driver"}) fs::create_directories(root() / folder);
    fs::copy_file(build_folder() / "bin/tbench", root() / "bin/tbench");
    fs::create_symlink(build_folder() / "lib/tbench/reaper", root() / "lib/tbench/reaper");
    if (!module.empty()) fs::create_symlink(simulator_file(module), root() / "lib/tbench/libtbench_cuda.so");
    // Any library will do for the driver, since the program only asks whether there is one.
    fs::create_symlink(build_folder() / "tests/kernels/libtbench_test_kernels.so", root() / "driver/libcuda.so.1");
  }

  CliRun run(std::vector<std::string> arguments) const {
    const fs::path results = root() / "results.json";
    arguments.insert(arguments.end(), {"--json", results});
    ProcessSpec spec = tbench_spec(arguments, {.environment = {{"LD_LIBRARY_PATH", root() / "driver"}}});
    spec.arguments[0] = root() / "bin/tbench";
    const auto [exit, out, err] = run_process(spec);
    return {exit.code, out, err, fs::exists(results) ? Json::parse(file_text(results)) : Json()};
  }

 private:
  const fs::path& root() const { return folder_.path(); }

  ScratchFolder folder_;
};

TEST_CASE("no module, a missing library, a stranger's module and a wrong device number each get their own remedy") {
  const auto [module, reason] = GENERATE(table<std::string, std::string>({
      {"", "built without its CUDA module"},
      {"libstranded_module.so", "needs libsimulated_gpu.so, which was not found; install the CUDA Toolkit"},
      {"libsimulated_gpu.so", "belongs to another release"},
      {"libsimulated_module.so", "there is no cuda:5: this machine has cuda:0 to cuda:1"},
  }));
  const CliRun run = Installation(module).run({"run", "--case", "{op: relu, shape: 8}", "--device", "cuda:5"});
  INFO(run.text());
  CHECK(run.code == 3);
  CHECK_THAT(run.result()["reason"].get<std::string>(), ContainsSubstring(reason));
}

TEST_CASE("cuda:each checks and times a case on each GPU, by the GPU's clock") {
  const CliRun run = Installation("libsimulated_module.so")
                         .run({"run", "--case", "{op: matmul, m: 3, n: 4, k: 5, time: 1ms}", "--device", "cuda:each"});
  INFO(run.text());
  CHECK(run.code == 0);
  for (const size_t gpu : {0, 1}) {
    const Json& result = run.result(gpu);
    CHECK(result["check"]["status"] == "ok");
    CHECK(result["placement"][0]["device"] == fmt::format("cuda:{}", gpu));
    CHECK(result["average"].get<double>() == Approx(10));
    CHECK_THAT(result["warnings"].dump(), ContainsSubstring("never run on a GPU"));
  }
}

TEST_CASE("variables with which NVIDIA's libraries would change the times are named") {
  const Installation installation("libsimulated_module.so");
  const auto warnings_under = [&](const std::string& keys) {
    const std::string one = "{op: matmul, m: 3, n: 4, k: 5, time: 1ms, device: cuda, " + keys + "}";
    return installation.run({"run", "--case", one}).result()["warnings"].dump();
  };
  CHECK_THAT(warnings_under("dtype: tf32, env: {NVIDIA_TF32_OVERRIDE: '0', CUDA_LAUNCH_BLOCKING: '1'}"),
             ContainsSubstring("NVIDIA_TF32_OVERRIDE=0") && ContainsSubstring("CUDA_LAUNCH_BLOCKING=1"));
  CHECK_THAT(warnings_under("dtype: f32, env: {NVIDIA_TF32_OVERRIDE: '0', CUDA_LAUNCH_BLOCKING: '0'}"),
             ContainsSubstring("never run on a GPU") && !ContainsSubstring("unset it"));
}

TEST_CASE("a user's kernel gets device tensors and the stream") {
  const std::string impl = simulator_file("libsimulated_gpu.so").string() + ":simulated_relu";
  const Installation installation("libsimulated_module.so");
  const auto run_as = [&](const std::string& op) {
    return installation.run(
        {"run", "--case", fmt::format("{{op: {}, shape: 99, time: 1ms, impl: '{}'}}", op, impl), "--device", "cuda:1"});
  };
  const CliRun right = run_as("relu");
  INFO(right.text());
  CHECK(right.result()["status"] == "pass");
  CHECK(right.result()["average"].get<double>() == Approx(11));
  CHECK(run_as("abs").result()["status"] == "wrong");
}

}  // namespace
}  // namespace tbench::test
