#include "capture/layer.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace tbench::capture {
namespace {

Json graph_of_layers(const std::vector<Layer>& layers) {
  Json inputs = Json::object(), nodes = Json::array();
  for (const Layer& layer : layers) {
    Json node = layer.keys, reads = Json::array();
    const bool names_its_inputs = node.contains("expr") || layer.inputs.size() + (nodes.empty() ? 0 : 1) > 1;
    if (names_its_inputs && !nodes.empty()) reads.push_back(nodes.back()["name"] = fmt::format("n{}", nodes.size()));
    for (const Shape& shape : layer.inputs) {
      const std::string name = inputs.empty() ? "x" : fmt::format("x{}", inputs.size());
      inputs[name] = shape_text(shape);
      reads.push_back(name);
    }
    if (names_its_inputs) node["in"] = std::move(reads);
    nodes.push_back(std::move(node));
  }
  return {{"graph", {{"inputs", std::move(inputs)}, {"nodes", std::move(nodes)}}}};
}

}  // namespace

Json keys_of(const std::vector<Layer>& layers) {
  const Layer& first = layers.front();
  const bool has_one_shape = std::ranges::count(first.inputs, first.inputs.front()) == std::ssize(first.inputs);
  if (layers.size() > 1 || (first.sizes.is_null() && !has_one_shape)) return graph_of_layers(layers);
  Json keys = Json::object();
  keys[first.keys.begin().key()] = first.keys.front();
  keys.update(first.sizes.is_null() ? Json{{"shape", shape_text(first.inputs.front())}} : first.sizes);
  keys.update(first.keys);
  return keys;
}

std::string window_text(const Shape& sizes) {
  const bool are_alike = !sizes.empty() && std::ranges::count(sizes, sizes.front()) == std::ssize(sizes);
  return are_alike ? std::to_string(sizes.front()) : shape_text(sizes);
}

Layer unary_layer(std::string_view op, const Shape& shape) { return {{{"op", op}}, {shape}}; }

Layer binary_layer(std::string_view op, const Shape& x, const Shape& y) {
  if (x == y) return {{{"op", op}}, {x, y}};
  constexpr std::pair<std::string_view, std::string_view> kSigns[] = {
      {"add", "+"}, {"sub", "-"}, {"mul", "*"}, {"div", "/"}};
  const auto* sign = std::ranges::find(kSigns, op, &std::pair<std::string_view, std::string_view>::first);
  const std::string formula =
      sign == std::end(kSigns) ? fmt::format("{}(x, y)", op) : fmt::format("x {} y", sign->second);
  return {{{"expr", formula}}, {x, y}, {{"inputs", {{"x", shape_text(x)}, {"y", shape_text(y)}}}}};
}

Layer linear_layer(const Shape& x, int64_t features, bool has_bias) {
  Layer layer{{{"op", "linear"}, {"features", features}}, {x}};
  if (!has_bias) layer.keys["bias"] = false;
  return layer;
}

Chain product_chain(const Shape& a, const Shape& b, bool transpose_a, bool transpose_b) {
  if (a.size() < 2 || b.size() < 2) throw Unsupported("a product needs two axes in each factor");
  const Shape batch_a(a.begin(), a.end() - 2), batch_b(b.begin(), b.end() - 2);
  const int64_t m = a.end()[-2], k = a.back(), n = b.back();
  std::optional<Shape> output = broadcast_shape(batch_a, batch_b);
  if (!output || k != b.end()[-2]) throw Unsupported("{} and {} make no product", shape_text(a), shape_text(b));
  output->insert(output->end(), {m, n});

  Layer layer{{{"op", "matmul"}}, {a, b}, {{"m", m}, {"n", n}, {"k", k}}};
  if (batch_a == batch_b && batch_a.size() == 1 && batch_a[0] > 1) {
    layer.sizes["batch"] = batch_a[0];
  } else {
    if (!batch_a.empty()) layer.sizes["batch_a"] = shape_text(batch_a);
    if (!batch_b.empty()) layer.sizes["batch_b"] = shape_text(batch_b);
  }
  for (const size_t factor : {0, 1}) {
    if (!(factor == 0 ? transpose_a : transpose_b)) continue;
    layer.keys[factor == 0 ? "transpose_a" : "transpose_b"] = true;
    std::swap(layer.inputs[factor].back(), layer.inputs[factor].end()[-2]);
  }
  return {{std::move(layer)}, std::move(*output)};
}

Layer permute_layer(const Shape& shape, const Shape& from, const Shape& to) {
  Shape stored, axes;
  for (const int64_t axis : from) stored.push_back(shape[axis]);
  for (const int64_t axis : to) axes.push_back(std::ranges::find(from, axis) - from.begin());
  if (std::ranges::is_sorted(axes)) return unary_layer("copy", stored);
  return {{{"op", "permute"}, {"axes", axes}}, {stored}};
}

}  // namespace tbench::capture
