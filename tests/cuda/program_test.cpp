// A copy of the real program, with the simulated module or a broken one in place of its own.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>
#include <filesystem>

#include "base/descriptor.hpp"
#include "simulator/simulator.hpp"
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
    for (const char* folder : {"bin", "lib/tbench", "driver", "server"}) fs::create_directories(root() / folder);
    fs::copy_file(build_folder() / "bin/tbench", root() / "bin/tbench");
    fs::create_symlink(build_folder() / "lib/tbench/reaper", root() / "lib/tbench/reaper");
    if (!module.empty()) fs::create_symlink(simulator_file(module), root() / "lib/tbench/libtbench_cuda.so");
    // Any library will do for the driver, since the program only asks whether there is one.
    fs::create_symlink(build_folder() / "tests/kernels/libtbench_test_kernels.so", root() / "driver/libcuda.so.1");
  }

  CliRun run(std::vector<std::string> arguments) const {
    const fs::path results = root() / "results.json";
    arguments.insert(arguments.end(), {"--json", results});
    ProcessSpec spec = tbench_spec(arguments, {.environment = {{"LD_LIBRARY_PATH", root() / "driver"},
                                                               {"TBENCH_CACHE", root() / "cache"},
                                                               {simulator::kServerVariable, server()}}});
    spec.arguments[0] = root() / "bin/tbench";
    const auto [exit, out, err] = run_process(spec);
    return {exit.code, out, err, fs::exists(results) ? Json::parse(file_text(results)) : Json()};
  }

  /// Makes a file of the simulated server, and holds its lock for as long as the result lives.
  Descriptor add_to_server(const std::string& name) const {
    Descriptor file(open((server() / name).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600));
    flock(file.get(), LOCK_EX);
    return file;
  }

 private:
  fs::path server() const { return root() / "server"; }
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

TEST_CASE("a user's kernel is timed whole, with what it queues on streams of its own") {
  const std::string impl = simulator_file("libsimulated_gpu.so").string() + ":simulated_relu_elsewhere";
  const CliRun run =
      Installation("libsimulated_module.so")
          .run({"run", "--case", fmt::format("{{op: relu, shape: 99, time: 1ms, device: cuda, impl: '{}'}}", impl)});
  INFO(run.text());
  CHECK(run.result()["status"] == "pass");
  CHECK(run.result()["average"].get<double>() == Approx(11));
}

constexpr const char* kRace =
    "{expr: sin(x) + 1, shape: 99, device: cuda, iterations: 20, fuse: [false, true], versus: {fuse: false}}";

TEST_CASE("variants take an exclusive GPU one after the other, and one that is taken is an error that says so") {
  const Installation installation("libsimulated_module.so");
  installation.add_to_server("exclusive");
  const CliRun race = installation.run({"run", "--case", kRace});
  INFO(race.text());
  CHECK(race.code == 0);
  CHECK(race.result(1)["speedup"]["ratio"].get<double>() == Approx(2));
  CHECK_THAT(race.result(1)["warnings"].dump(), ContainsSubstring("one after the other"));
  CHECK_THAT(installation.run({"run", "--case", kRace, "--set", "max_deviation=1%"}).result(1)["reason"].dump(),
             ContainsSubstring("exclusive-process"));
  CHECK(installation.run({"plan", "--case", "{op: relu, shape: 8, device: cuda, env: [{A: '1'}, {A: '2'}, {A: '3'}]}"})
            .code == 0);

  const Descriptor stranger = installation.add_to_server("user-of-0-stranger");
  CHECK_THAT(installation.run({"run", "--case", kRace}).result()["reason"].get<std::string>(),
             ContainsSubstring("cuda:0 is in exclusive-process mode, and another process has it"));
}

TEST_CASE("another process on the GPU makes a missed limit noisy, as far as taking turns explains it") {
  const Installation installation("libsimulated_module.so");
  const auto under = [&](const std::string& limit, const std::string& device = "cuda:0") {
    const std::string keys = fmt::format("{{op: relu, shape: 99, iterations: 5, limit: {{max: {}}}}}", limit);
    return installation.run({"run", "--case", keys, "--device", device}).result();
  };
  CHECK(under("1.5us")["status"] == "fail");
  const Json variant = installation.run({"run", "--case", kRace}).result();
  CHECK(variant["gpu_processes"] == 2);
  CHECK(variant["evidence"].empty());

  const Descriptor stranger = installation.add_to_server("user-of-0-stranger");
  const Json shared = under("1.5us");
  CHECK(shared["status"] == "noisy");
  CHECK_THAT(shared["reason"].get<std::string>(), ContainsSubstring("another process had the GPU open"));
  CHECK(under("0.5us")["status"] == "fail");
  CHECK(under("1.5us", "cuda:1")["status"] == "fail");
}

TEST_CASE("a GPU's roofline is that of the best card of its model") {
  const Installation installation("libsimulated_module.so");
  installation.add_to_server("second-gpu-is-slow");
  constexpr const char* kCases = R"([{op: matmul, m: 2048, n: 2048, k: 2048, dtype: bf16, limit: {roofline: 90%}},
      {op: copy, shape: 4194304}, {op: copy, shape: 64}])";
  const CliRun run = installation.run(
      {"run", "--device", "cuda:each", "--set", "iterations=2", "--set", "check=false", "--case", kCases});
  INFO(run.text());
  // Each simulated kernel takes a fixed time. The peaks' product has this size, and their copy four times the elements.
  CHECK(run.result(0)["roofline"].get<double>() == Approx(1));
  CHECK(run.result(0)["status"] == "pass");
  CHECK(run.result(1)["roofline"].get<double>() == Approx(0.5));
  CHECK(run.result(1)["status"] == "fail");
  CHECK(run.result(2)["roofline"].get<double>() == Approx(0.25));
  CHECK(run.result(4)["roofline"].is_null());  // it stays in the cache
  CHECK(run.json["machine"]["gpu_peaks"][1]["products"].size() == 4);
}

TEST_CASE("a run measures the peaks of only the GPUs that it uses") {
  const CliRun run = Installation("libsimulated_module.so")
                         .run({"run", "--case", "{op: relu, shape: 8, iterations: 2, device: 'cuda:1'}"});
  REQUIRE(run.json["machine"]["gpu_peaks"].size() == 1);
  CHECK(run.json["machine"]["gpu_peaks"][0]["index"] == 1);
}

}  // namespace
}  // namespace tbench::test
