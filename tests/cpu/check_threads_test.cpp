// The check on a team of threads, at sizes that it shares among them.
#include <omp.h>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "cpu/loaded.hpp"
#include "cpu/spoilt.hpp"

namespace tbench::test {
namespace {

TEST_CASE("a team finds what one thread finds") {
  const std::string keys = GENERATE(
      // A deep sum for the weight's gradient, with padding and a bias.
      R"({"op": "conv2d", "shape": [8, 8, 48, 48], "filters": 16, "kernel": [3, 3], "padding": [1, 1], "bias": true, "pass": "backward"})",
      // Slabs enough for each thread to compute its own, with a program after them.
      R"({"graph": {"inputs": {"x": [26, 1, 256, 256]}, "nodes": [{"op": "conv2d", "filters": 8, "kernel": [1, 1]}, {"op": "relu"}]}})",
      R"({"graph": {"inputs": {"x": [8, 16, 32, 32]}, "nodes": [{"op": "batchnorm"}, {"op": "relu"}, {"op": "maxpool2d", "kernel": [2, 2]},
          {"op": "layernorm"}, {"op": "softmax"}]}, "pass": "backward"})",
      R"({"op": "softmax", "shape": [300, 500], "pass": "backward"})");
  INFO(keys);
  Loaded loaded(case_params(keys));
  const TensorId last = loaded.graph.outputs.back();
  Spoilt spoilt(loaded.graph, *loaded.executable, [&](size_t /*step*/, TensorId id, HostTensor& tensor) {
    for (const int64_t fifths : {3, 4}) {
      if (id == last) tensor.set(tensor.elements() * fifths / 5, 1e6);
    }
  });
  const auto on = [&](int threads, Executable& executable) {
    omp_set_num_threads(threads);
    return check_executable(loaded.graph, executable, loaded.values);
  };
  const CheckOutcome alone = on(1, *loaded.executable);
  const CheckOutcome together = on(3, *loaded.executable);
  CHECK(together.failure.value_or("") == "");
  CHECK(together.fingerprints == alone.fingerprints);
  CHECK(together.worst >= alone.worst / 2);

  const std::string failure = on(3, spoilt).failure.value_or("");
  CHECK_THAT(failure, Catch::Matchers::ContainsSubstring("; 2 of "));
  CHECK(failure == on(1, spoilt).failure);
}

}  // namespace
}  // namespace tbench::test
