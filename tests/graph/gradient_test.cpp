// The references and the backends share the gradient rules, so the rules are tested against finite differences.
#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <cmath>
#include <map>
#include <numeric>

#include "base/random.hpp"
#include "check/interpreter.hpp"
#include "support/op_cases.hpp"
#include "workloads/workload.hpp"

using namespace tbench;

namespace {

using Doubles = std::vector<double>;
using Sources = std::map<std::string, Doubles>;

Sources seeded_sources(const Graph& graph) {
  Sources sources;
  for (const TensorId id : graph.sources()) {
    const std::vector<float> values = seeded_values(graph.tensors[id], 3).floats();
    sources[graph.tensors[id].name] = {values.begin(), values.end()};
  }
  return sources;
}

/// Each tensor of `wanted` by name, from the graph's first `node_count` nodes.
Sources evaluate(const Graph& graph, size_t node_count, const Sources& sources, const std::vector<TensorId>& wanted) {
  std::map<TensorId, Values> given;
  for (const TensorId id : graph.sources()) given[id].doubles = sources.at(graph.tensors[id].name).data();
  std::vector<NodeId> nodes(node_count);
  std::iota(nodes.begin(), nodes.end(), 0);
  Interpreter interpreter(graph, nodes, given);
  Sources results;
  for (const TensorId id : wanted) {
    const double* values = interpreter[id].all().doubles;
    results[graph.tensors[id].name] = {values, values + graph.tensors[id].elements()};
  }
  return results;
}

/// What `pass: backward` differentiates: the sum of each forward output times the gradient that it is given.
double objective(const Graph& graph, const Sources& sources) {
  std::vector<TensorId> outputs;
  size_t forward_nodes = 0;
  for (; !graph.nodes[forward_nodes].timed; ++forward_nodes) {
    const TensorId output = graph.nodes[forward_nodes].outputs[0];
    if (sources.contains(graph.tensors[output].name + ".grad")) outputs.push_back(output);
  }
  double sum = 0;
  for (const auto& [name, values] : evaluate(graph, forward_nodes, sources, outputs)) {
    sum = std::inner_product(values.begin(), values.end(), sources.at(name + ".grad").begin(), sum);
  }
  return sum;
}

/// The slope of `function` when the source `name` moves along `direction`.
template <class Function>
double slope(Sources sources, const std::string& name, const Doubles& direction, Function function) {
  constexpr double kStep = 1e-7;
  Doubles& values = sources.at(name);
  for (size_t i = 0; i < values.size(); ++i) values[i] += kStep * direction[i];
  const double ahead = function(sources);
  for (size_t i = 0; i < values.size(); ++i) values[i] -= 2 * kStep * direction[i];
  return (ahead - function(sources)) / (2 * kStep);
}

Doubles random_direction(size_t size, Random& random) {
  Doubles direction(size);
  for (double& value : direction) value = 2 * random.fraction() - 1;
  return direction;
}

double dot(const Doubles& a, const Doubles& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

}  // namespace

TEST_CASE("every gradient rule agrees with float64 finite differences") {
  Random random(11);
  for (const std::string& keys : test::op_cases()) {
    const Graph graph = build_workload(test::case_params(keys, R"({"pass": "backward"})")).graph;
    const Sources sources = seeded_sources(graph);
    const Sources gradients = evaluate(graph, graph.nodes.size(), sources, graph.outputs);
    size_t output = 0;
    for (const TensorId id : graph.sources()) {
      const Tensor& source = graph.tensors[id];
      if (!is_float(source.dtype) || source.role == Role::constant || source.name.ends_with(".grad")) continue;
      INFO(keys << " by " << source.name);
      const Tensor& gradient = graph.tensors[graph.outputs.at(output++)];
      REQUIRE(gradient.shape == source.shape);
      const Doubles direction = random_direction(source.elements(), random);
      const double expected =
          slope(sources, source.name, direction, [&](const Sources& moved) { return objective(graph, moved); });
      CHECK(dot(gradients.at(gradient.name), direction) == Catch::Approx(expected).epsilon(1e-5).margin(1e-6));
    }
    CHECK(output == graph.outputs.size());
  }
}

TEST_CASE("a training step is SGD with momentum on the loss's gradient") {
  Random random(5);
  for (const char* more : {R"({"dtype": "f32"})", R"({"dtype": "f16"})"}) {
    const Graph graph =
        build_workload(test::case_params(R"({"op": "linear", "shape": [3, 4], "features": 2, "pass": "train"})", more))
            .graph;
    Sources sources = seeded_sources(graph);
    const Doubles momentum = sources["weight:momentum"] = random_direction(8, random);
    const Sources results = evaluate(graph, graph.nodes.size(), sources, graph.outputs);
    const Doubles& velocity = results.at("weight:sgd.1");
    const auto loss = [&](const Sources& moved) {
      return evaluate(graph, graph.nodes.size(), moved, {graph.outputs[0]}).at(":loss")[0];
    };

    const Doubles direction = random_direction(8, random);
    CHECK(dot(velocity, direction) - 0.9 * dot(momentum, direction) ==
          Catch::Approx(slope(sources, "weight", direction, loss)));
    CHECK(results.at("weight:sgd")[5] == Catch::Approx(sources["weight"][5] - 0.001 * velocity[5]).epsilon(1e-12));
    CHECK(graph.tensors[graph.outputs[1]].dtype == DType::f32);
  }
}
