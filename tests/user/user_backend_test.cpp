#include "backends/user/user_backend.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <cmath>
#include <nlohmann/json.hpp>

#include "backends/user/kernel_library.hpp"
#include "base/error.hpp"
#include "base/sha256.hpp"
#include "kernels/test_kernels.hpp"
#include "workloads/workload.hpp"

using namespace tbench;
using namespace tbench::test;
using Catch::Matchers::ContainsSubstring;

namespace {

Graph graph_of(const char* keys) {
  Json params = {{"dtype", "f32"}, {"pass", "forward"}, {"layout", "nhwc"}};
  params.update(Json::parse(keys));
  return build_workload(Params(params)).graph;
}

SourceValues seeded(const Graph& graph, uint64_t seed) {
  return [&graph, seed](TensorId id) { return seeded_values(graph.tensors[id], seed); };
}

std::unique_ptr<Executable> loaded(const Graph& graph, const CompileOptions& options) {
  auto executable = user::compile(graph, options);
  executable->allocate();
  executable->load(seeded(graph, 1));
  return executable;
}

/// `optional` would turn Unsupported into a skip.
std::string load_error(const std::string& impl) {
  try {
    user::load_kernel(impl);
  } catch (const Unsupported&) {
    return "unsupported";
  } catch (const Error& error) {
    return error.what();
  }
  return "loaded";
}

}  // namespace

TEST_CASE("SHA-256 gives the standard's examples") {
  CHECK(sha256("") == "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  CHECK(sha256("abc") == "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(sha256("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq") ==
        "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
  CHECK(sha256(std::string(1'000'000, 'a')) == "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0");
}

TEST_CASE("a kernel that cannot be loaded is an error that says why") {
  const ScratchFolder folder;
  const std::string library = file_text(test_kernel_library());
  const auto impl = [&](const char* name, std::string_view content) {
    return folder.write(name, content).string() + ":relu";
  };
  CHECK_THAT(load_error((folder.path() / "absent.so:relu").string()), ContainsSubstring("absent.so does not exist"));
  CHECK_THAT(load_error(folder.path().string() + ":relu"), ContainsSubstring("is not a shared library"));
  CHECK_THAT(load_error(impl("kernel.c", "int relu();")), ContainsSubstring("-shared -fPIC"));
  CHECK_THAT(load_error(impl("stub.so", library.substr(0, 40))), ContainsSubstring("cannot load"));
  CHECK_THAT(load_error(test_kernel("rleu")), ContainsSubstring("has no symbol 'rleu'"));
  CHECK_THAT(load_error(test_kernel("tanh")), ContainsSubstring("has no symbol 'tanh'"));
  CHECK_THAT(load_error(test_kernel("mangled")), ContainsSubstring("extern \"C\""));
  CHECK_THAT(load_error(test_kernel("")), ContainsSubstring("does not name a kernel"));
  CHECK(load_error(impl("a:b.so", library)) == "loaded");
}

TEST_CASE("_prepare runs once for each set of weights, and _destroy after it") {
  const ScratchFolder folder;
  const auto log = folder.write("log", "");
  setenv("KERNEL_LOG", log.c_str(), 1);
  const std::string prepare = "prepare threads=3 params={\"features\":5}\n";
  const std::string destroy = "destroy threads=3 params={\"features\":5}\n";
  const Graph graph = graph_of(R"({"op": "linear", "shape": [2, 3], "features": 5, "bias": true})");
  auto executable =
      loaded(graph, {.impl = test_kernel("linear"), .threads = 3, .params = Params::parse(R"({"features": 5})")});

  executable->run(3);
  executable->write(graph.sources()[0], HostTensor(DType::f32, graph.tensors[0].shape, std::vector<float>(6, 0)));
  executable->load(seeded(graph, 1));
  CHECK(file_text(log) == prepare);
  executable->load(seeded(graph, 2));
  CHECK(file_text(log) == prepare + destroy + prepare);
  executable.reset();
  CHECK(file_text(log) == prepare + destroy + prepare + destroy);
  unsetenv("KERNEL_LOG");
}

TEST_CASE("an output is poison until the kernel writes it") {
  const Graph graph =
      graph_of(GENERATE(R"({"op": "copy", "shape": [2, 3, 4, 5], "dtype": "bf16"})",
                        R"({"op": "copy", "shape": [7], "dtype": "f16"})", R"({"op": "copy", "shape": [1]})"));
  const bool copy_inputs = GENERATE(false, true);
  const auto executable = loaded(graph, {.impl = test_kernel("copy"), .copy_inputs = copy_inputs});
  const size_t step = executable->plan().steps.size() - 1;
  CHECK(step == (copy_inputs ? 1 : 0));
  executable->poison_outputs();
  CHECK(std::ranges::all_of(executable->output(graph.outputs[0]).floats(),
                            [](float value) { return std::isnan(value); }));
  executable->run(2);
  CHECK(executable->output(graph.outputs[0]).floats() == seeded(graph, 1)(graph.sources()[0]).floats());
}

TEST_CASE("training is declined") {
  const Graph graph = graph_of(
      R"({"op": "linear", "shape": [2, 3], "features": 5, "bias": true, "pass": "train", "learning_rate": 0.1})");
  CHECK_THROWS_AS(user::compile(graph, {.impl = test_kernel("linear")}), Unsupported);
}
