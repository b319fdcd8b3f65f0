// ONNX files in ONNX Runtime, through the real program.

#include <fmt/format.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators_all.hpp>
#include <catch2/matchers/catch_matchers_all.hpp>

#include "base/npy.hpp"
#include "base/sha256.hpp"
#include "kernels/test_kernels.hpp"
#include "support/cli.hpp"
#include "support/files.hpp"
#include "support/onnx_models.hpp"

namespace tbench::test {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A folder with model.onnx, in which cases run briefly.
struct Served : ScratchFolder {
  explicit Served(std::string_view text, OnnxSettings settings = {}) {
    write_onnx(path() / "model.onnx", text, settings);
  }

  std::string suite(std::string_view keys) const {
    return write("suite.yaml", fmt::format("defaults: {{model: model.onnx, threads: 1, iterations: 2, repeats: 2, "
                                           "warmup: 1, method: plain, max_error: off}}\ncases: [{{{}}}]",
                                           keys));
  }

  CliRun run(std::string_view keys, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"run", suite(keys), "--save-tensors", path()});
    return tbench_json(flags);
  }

  std::vector<double> saved(const std::string& name) const {
    const MappedNpy file(path() / (name + ".npy"));
    std::vector<double> values(element_count(file.array().shape));
    for (size_t index = 0; index < values.size(); ++index) values[index] = file.array().at(index);
    return values;
  }
};

constexpr std::string_view kEightTokens = "dims: {sequence_length: 8}, ";

TEST_CASE("a model runs from its file alone") {
  const Served folder("g (float[n, 4] x) => (float[n, 4] y) { y = Neg(x) }");
  const CliRun run =
      tbench_json({"run", "model.onnx", "--set", "time=5ms", "--set", "patience=0", "--max-error", "off"},
                  {.folder = folder.path()});
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result()["id"] == "model.onnx");
  CHECK(run.result()["unit"] == "us");
  CHECK(run.result()["check"]["status"] == "ok");
  CHECK(run.result()["model_hash"] == sha256(file_text(folder.path() / "model.onnx")));
  CHECK_THAT(run.out, ContainsSubstring("items/s") && ContainsSubstring("onnxruntime 1."));
  const CliRun plan = tbench_json({"plan", "model.onnx", "--set", "batch=3"}, {.folder = folder.path()});
  CHECK(plan.result()["output_shapes"] == Json::parse("[[3, 4]]"));
}

TEST_CASE("scalars, doubles and shapes that depend on the data pass through") {
  const Served folder(R"(
    g (double[n] x, double factor, int8[2] small) => (double[n] y, int64[1, found] places, int8[2] same, double total) {
      y = Mul(x, factor)
      single = Cast<to = 1>(x)
      places = NonZero(single)
      same = Identity(small)
      total = ReduceSum<keepdims = 0>(y)
    })");
  const CliRun run = folder.run("data: {x: {values: [0, 2, 0, 3]}, factor: {values: 0.5}, small: {values: [-7, 9]}}");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result()["output_shapes"] == Json::parse("[[4], [1, 2], [2], [1]]"));
  CHECK(folder.saved("0/in1") == std::vector{0.5});
  CHECK(folder.saved("0/out0") == std::vector<double>{0, 1, 0, 1.5});
  CHECK(folder.saved("0/out1") == std::vector<double>{1, 3});
  CHECK(folder.saved("0/out2") == std::vector<double>{-7, 9});
  CHECK(folder.saved("0/out3") == std::vector{2.5});
}

TEST_CASE("the runtime is not blamed for tiny probabilities, or for how it passes NaN on") {
  const auto [nodes, conclusive] = GENERATE(table<const char*, bool>({
      {"low = Sub(x, twelve)\n y = Sigmoid(low)", true},
      {"low = Sub(x, twelve)\n p = Sigmoid(low)\n none = Sub(x, x)\n y = Concat<axis = 1>(none, p)", true},
      {"logs = Log(x)\n y = ReduceMax<axes = [1]>(logs)", false},
  }));
  const Served folder(fmt::format("g (float[2, 3] x) => (float[2, n] y) <float twelve = {{12}}> {{ {} }}", nodes));
  const CliRun run = folder.run("data: {x: {values: [[3, 2, -1], [2, -1, 3]]}}");
  INFO(run.text());
  CHECK(run.code == 0);
  CHECK(run.result()["check"]["conclusive"] == conclusive);
}

TEST_CASE("a race with a quantised model shows its deviation") {
  const Served folder(kEncoder);
  write_onnx(folder.path() / "int8.onnx", kQuantisedEncoder);
  const CliRun run =
      folder.run(std::string(kEightTokens) + "model: [model.onnx, int8.onnx], versus: {model: model.onnx}");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result(1)["deviation"] > 1e-4);
  CHECK(run.result(1)["deviation"] < 0.02);
  CHECK(run.result(1)["check"]["against"] == "unoptimised");
}

TEST_CASE("each way to run a model gives the same outputs") {
  const Served folder(kEncoder, {.external_data = true});
  const CliRun run = folder.run(std::string(kEightTokens) + R"(batch: 2, each: [{}, {threads: 2}, {cache: cold},
      {feed: copy}, {fuse: false}, {device: auto}, {threads: 2, options: {execution_mode: parallel}},
      {options: {graph_optimization_level: ORT_ENABLE_BASIC, session.intra_op.allow_spinning: false}}])");
  INFO(run.text());
  REQUIRE(run.code == 0);
  for (size_t number = 1; number < run.json["cases"].size(); ++number)
    CHECK_THAT(folder.saved(fmt::format("{}/out0", number)),
               Catch::Matchers::Approx(folder.saved("0/out0")).margin(1e-5));
  CHECK_THAT(run.out, !ContainsSubstring("check its spelling"));
}

TEST_CASE("the profile has the runtime's nodes, their FLOPs and sums by op") {
  const CliRun run = Served(kEncoder).run(std::string(kEightTokens) + "threads: 2", {"--profile"});
  INFO(run.text());
  REQUIRE(run.code == 0);
  std::map<std::string, Json> nodes;
  for (const Json& entry : run.result()["profile"]) nodes[entry["node"]] = entry;
  CHECK(nodes["up"]["op"] == "MatMul");
  CHECK(nodes["up"]["flops"] == 2 * 8 * 16 * 32);
  CHECK(nodes["down"]["flops"] == 2 * 8 * 16 * 32);
  CHECK(nodes["embed"]["flops"] == 0);
  CHECK_THAT(run.out, ContainsSubstring("By type of op"));
}

TEST_CASE("a model that draws random numbers says so, and they follow the seed") {
  const Served folder("g (float[64] x) => (float[64] y) { noise = RandomNormalLike(x)\n y = Add(x, noise) }");
  const CliRun run = folder.run("data: {x: {values: 0}}, seed: [1, 1, 2]");
  INFO(run.text());
  REQUIRE(run.code == 0);
  CHECK(run.result()["check"]["status"] == "ok");
  CHECK_THAT(run.out, ContainsSubstring("draws random numbers (RandomNormalLike)"));
  CHECK(folder.saved("0/out0") == folder.saved("1/out0"));
  CHECK(folder.saved("0/out0") != folder.saved("2/out0"));
}

TEST_CASE("a runtime whose outputs are wrong is caught, before timing or after") {
  const auto [from, reason] = GENERATE(table<int, std::string>({{0, "^hidden.*"}, {3, "^after timing, hidden.*"}}));
  const CliRun run =
      Served(kEncoder).run(fmt::format("{} runtime: '{}', env: {{FAULTY_FROM: {}}}", kEightTokens,
                                       (build_folder() / "tests/cli/libfaulty_runtime.so").string(), from));
  INFO(run.text());
  CHECK(run.code == 1);
  CHECK(run.result()["status"] == "wrong");
  CHECK_THAT(run.result()["reason"].get<std::string>(), Catch::Matchers::Matches(reason));
}

TEST_CASE("what the runtime cannot do is an error that names the cause") {
  const auto [keys, reason] = GENERATE(table<std::string, std::string>({
      {"device: cuda", "built for CPUs"},
      {"runtime: absent.so", "cannot be loaded"},
      {"runtime: '" + test_kernel_library().string() + "'", "is not ONNX Runtime"},
      {"options: {optimise: all}", "there is no option \"optimise\""},
      {"options: {graph_optimization_level: most}", "use all, basic"},
      {"options: {intra_op_num_threads: 2}", "use the keys `threads`"},
  }));
  const CliRun run = Served(kEncoder).run(std::string(kEightTokens) + keys);
  CHECK(run.code == 3);
  CHECK_THAT(run.result()["reason"].get<std::string>(), ContainsSubstring(reason));
}

TEST_CASE("a model that the runtime refuses costs only its case, on any number of threads") {
  const Served folder("g (float[6] x, int64[1] sizes) => (float[n] y) { y = Reshape(x, sizes) }");
  write_onnx(folder.path() / "odd.onnx", "g (float[6] x) => (float[6] y) { y = Unheard(x) }");
  const CliRun run = folder.run("model: [model.onnx, odd.onnx], threads: 2");
  CHECK_THAT(run.result(0)["reason"].get<std::string>(), ContainsSubstring("give them with `dims` and `data`"));
  CHECK_THAT(run.result(1)["reason"].get<std::string>(), ContainsSubstring("Unheard"));
}

TEST_CASE("an option that the runtime would ignore gets a warning") {
  CHECK_THAT(Served(kEncoder).run(std::string(kEightTokens) + "options: {session.intra_op.alow_spinning: 0}").out,
             ContainsSubstring("check its spelling"));
}

TEST_CASE("a model's external data is an input of the run") {
  const Served folder(kEncoder, {.external_data = true});
  const std::string suite = folder.suite(kEightTokens);
  const std::string results = folder.path() / "results.json";
  const std::string weights = folder.path() / "model.onnx.data";
  CHECK(tbench_cli({"run", suite, "--json", weights}).code == 2);
  REQUIRE(tbench_cli({"run", suite, "--json", results}).code == 0);
  CHECK(tbench_cli({"run", suite, "--json", results, "--resume"}).code == 0);
  folder.write("model.onnx.data", std::string(file_text(weights).size(), '\0'));
  CHECK_THAT(tbench_cli({"run", suite, "--json", results, "--resume"}).err,
             ContainsSubstring("model.onnx.data was different"));
}

}  // namespace
}  // namespace tbench::test
