#include "workloads/parameters.hpp"

#include <cmath>

#include "base/error.hpp"
#include "graph/geometry.hpp"
#include "graph/op.hpp"
#include "graph/window.hpp"

namespace tbench {
namespace {

using Tensors = std::vector<Tensor>;

/// The weight is drawn so that an output's variance is `gain` times an input's.
Tensors weight_and_bias(const Graph& graph, const Node& node, const Shape& shape, int64_t outputs, double gain) {
  const double bound = std::sqrt(3 * gain * outputs / element_count(shape));
  const DType dtype = graph.input(node, 0).dtype;
  Tensors own{{"weight", shape, dtype, Role::weight, {-bound, bound}}};
  if (node.params.flag("bias")) own.push_back({"bias", {outputs}, dtype, Role::weight, {-0.2, 0.2}});
  return own;
}

Tensors convolution_weights(const Graph& graph, const Node& node) {
  require_image(graph, node);
  const int64_t channels = graph.input(node, 0).shape[1];
  const int64_t filters = node.params.integer("filters");
  const int64_t groups = node.params.has("groups") ? node.params.integer("groups") : 1;
  if (channels % groups != 0 || filters % groups != 0) {
    throw KeyError("groups", "{} groups must divide both the {} input channels and the {} filters", groups, channels,
                   filters);
  }
  Shape shape = node.is(OpKind::convolution) ? Shape{filters, channels / groups} : Shape{channels, filters / groups};
  for (const int64_t size : node.params.integers("kernel")) {
    if (size > INT32_MAX) throw KeyError("kernel", "{} is too large", size);
    shape.push_back(size);
  }
  return weight_and_bias(graph, node, shape, filters, 2);  // a gain of 2 makes up for the ReLU that usually follows
}

Tensors norm_parameters(const Graph& graph, const Node& node) {
  const Shape shape{normalised_channels(graph, node)};
  Tensors own{{"scale", shape, DType::f32, Role::weight, {0.5, 1}}};
  if (is_centred(node)) own.push_back({"shift", shape, DType::f32, Role::weight, {-0.2, 0.2}});
  if (node.is(OpKind::batchnorm)) {
    own.push_back({"mean", shape, DType::f32, Role::constant, {-0.2, 0.2}});
    own.push_back({"variance", shape, DType::f32, Role::constant, {0.5, 1.5}});
  }
  return own;
}

Tensors rotation_tables(const Graph& graph, const Node& node) {
  const Rotation rotation = rotation_of(graph, node);
  const Shape shape{rotation.seq, rotation.head_dim / 2};
  const auto table = [&](const char* name, double (*function)(double)) {
    const auto values = [=, theta = node.params.number("theta"), offset = node.params.integer("offset")](uint64_t) {
      HostTensor all(DType::f32, shape);
      for (int64_t index = 0; index < all.elements(); ++index) {
        const auto [row, pair] = std::div(index, shape[1]);
        all.set(index,
                function((static_cast<double>(offset) + row) / std::pow(theta, static_cast<double>(pair) / shape[1])));
      }
      return all;
    };
    return Tensor{.name = name, .shape = shape, .role = Role::constant, .given = values};
  };
  return {table("cos", [](double angle) { return std::cos(angle); }),
          table("sin", [](double angle) { return std::sin(angle); })};
}

}  // namespace

Tensors parameters_of(const Graph& graph, const Node& node) {
  using enum OpKind;
  if (node.inputs.empty()) return {};
  const Params& keys = node.params;
  if (node.is(linear)) {
    const int64_t features = keys.integer("features");
    return weight_and_bias(graph, node, {features, graph.input(node, 0).shape.back()}, features, 1);
  }
  if (node.is(convolution, convolution_backward_data)) return convolution_weights(graph, node);
  if (node.is(batchnorm, batchnorm_training, groupnorm, layernorm, rmsnorm)) return norm_parameters(graph, node);
  if (node.is(embedding)) {
    if (!is_float(graph.dtype) || graph.dtype == DType::f8)
      throw KeyError("dtype", "it is the type of embedding's weight, and so cannot be {}", name_of(graph.dtype));
    const double bound = std::sqrt(3.0 / keys.integer("features"));  // which also suits a `linear` that shares it
    return {
        {"weight", {keys.integer("vocabulary"), keys.integer("features")}, graph.dtype, Role::weight, {-bound, bound}}};
  }
  if (node.is(rope)) return rotation_tables(graph, node);
  if (node.is(cross_entropy)) return {{"labels", labels_shape_of(graph, node), DType::i32, Role::input}};
  return {};
}

}  // namespace tbench
