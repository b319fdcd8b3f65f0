#include "capture/onednn/primitive.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "capture/onednn/spelling.hpp"

namespace tbench::capture {
namespace {

constexpr std::string_view kPlainAxes = "abcdefghijkl";

Chain same_shape_chain(Layer layer) {
  Shape shape = layer.inputs.front();
  return {{std::move(layer)}, std::move(shape)};
}

std::vector<Shape> problem_shapes(const Primitive& primitive, size_t fewest) {
  // oneDNN 2 adds the result's shape after a space.
  std::vector<Shape> shapes = shapes_in(pieces_between(primitive.problem, ' ').front());
  if (shapes.size() < fewest) throw UsageError("it needs {} shapes with a colon between, as in 8x64:64x32", fewest);
  return shapes;
}

Shape image_shape(const Primitive& primitive, const Sizes& sizes) {
  Shape shape{primitive.batch > 0 ? primitive.batch : sizes.get("mb", 2), sizes.get("ic")};
  std::ranges::copy(sizes.along_axes('i'), std::back_inserter(shape));
  return shape;
}

bool has_flag(const Primitive& primitive, char flag) { return primitive.flags.find(flag) != std::string::npos; }

std::string tbench_dtype(const std::string& dtype) {
  static const std::map<std::string_view, std::string_view> kNames{{"", "f32"},    {"f32", "f32"},   {"bf16", "bf16"},
                                                                   {"f16", "f16"}, {"s8", "i8"},     {"u8", "i8"},
                                                                   {"s32", "i32"}, {"f8_e4m3", "f8"}};
  if (!kNames.contains(dtype)) throw Unsupported("tbench has no dtype {}", dtype);
  return std::string(kNames.at(dtype));
}

/// The axes from the outermost, where the tag has no blocks.
std::optional<Shape> order_in(std::string_view tag, size_t rank) {
  if (!std::ranges::is_permutation(tag, kPlainAxes.substr(0, rank))) return std::nullopt;
  Shape order;
  for (const char letter : tag) order.push_back(letter - 'a');
  return order;
}

Chain linear_chain(const Primitive& primitive, Shape x, int64_t features) {
  Layer layer = linear_layer(x, features, primitive.has_bias);
  const std::string& stored = primitive.weights.dtype;
  if (tbench_dtype(primitive.source.dtype) != "i8" && (stored.starts_with('s') || stored.starts_with('u')))
    layer.keys["weights"] = stored.ends_with('4') ? "int4" : "int8";
  x.back() = features;
  return {{std::move(layer)}, std::move(x)};
}

Chain inner_product_chain(const Primitive& primitive) {
  const Sizes sizes(primitive.problem, "mb ic oc i*");
  const Shape input = image_shape(primitive, sizes);
  return linear_chain(primitive, {input[0], element_count(std::span(input).subspan(1))}, sizes.get("oc"));
}

std::vector<Shape> factors_of(const Primitive& primitive) {
  if (primitive.problem.find(':') != std::string::npos) return problem_shapes(primitive, 2);
  const Sizes sizes(primitive.problem, "mb b m n k");  // as oneDNN 1 has it
  std::vector<Shape> factors{{sizes.get("m"), sizes.get("k")}, {sizes.get("k"), sizes.get("n")}};
  if (const int64_t batch = sizes.get("mb", sizes.get("b", 1)); batch > 1) {
    for (Shape& factor : factors) factor.insert(factor.begin(), batch);
  }
  return factors;
}

Chain matmul_chain(const Primitive& primitive) {
  const std::vector<Shape> factors = factors_of(primitive);
  const auto is_transposed = [](const Operand& operand, const Shape& shape) {
    const std::optional<Shape> order = order_in(operand.tag, shape.size());
    return order && order->back() + 2 == std::ssize(shape);
  };
  Chain chain = product_chain(factors[0], factors[1], is_transposed(primitive.source, factors[0]),
                              is_transposed(primitive.weights, factors[1]));
  // A bias, or a factor that was packed or quantised beforehand, marks a layer with weights.
  const Operand& weights = primitive.weights;
  const bool is_layer = primitive.has_bias || weights.tag.find_first_of("0123456789") != std::string::npos ||
                        (!weights.dtype.empty() && weights.dtype != primitive.source.dtype);
  const int64_t n = factors[1].back();
  if (is_layer && factors[1].size() <= factors[0].size() && element_count(factors[1]) == factors[0].back() * n)
    return linear_chain(primitive, factors[0], n);
  if (primitive.has_bias) chain.layers.push_back({{{"op", "add"}}, {Shape{n}}});
  return chain;
}

Chain batch_norm_chain(const Primitive& primitive) {
  Chain chain =
      same_shape_chain(unary_layer("batchnorm", image_shape(primitive, Sizes(primitive.problem, "mb ic i* eps"))));
  if (!primitive.is_backward && !has_flag(primitive, 'G'))
    throw Unsupported("a batchnorm that works out the batch's statistics runs only within a training step");
  if (has_flag(primitive, 'A')) chain.layers.push_back({{{"op", "add"}}, {chain.output}});
  if (has_flag(primitive, 'A') || has_flag(primitive, 'R')) chain.layers.push_back({{{"op", "relu"}}});
  return chain;
}

Chain group_norm_chain(const Primitive& primitive) {
  const Sizes sizes(primitive.problem, "g mb ic i* eps");
  return same_shape_chain({{{"op", "groupnorm"}, {"groups", sizes.get("g", 1)}}, {image_shape(primitive, sizes)}});
}

Chain layer_norm_chain(const Primitive& primitive) {
  return same_shape_chain(
      unary_layer(has_flag(primitive, 'M') ? "rmsnorm" : "layernorm", problem_shapes(primitive, 1)[0]));
}

Shape batched_shape(const Primitive& primitive) {
  Shape shape = problem_shapes(primitive, 1)[0];
  if (primitive.batch > 0) shape[0] = primitive.batch;
  return shape;
}

Chain eltwise_chain(const Primitive& primitive) {
  Layer layer = activation_layer(primitive.algorithm, primitive.alpha, primitive.beta);
  layer.inputs = {batched_shape(primitive)};
  return same_shape_chain(std::move(layer));
}

Chain softmax_chain(const Primitive& primitive) {
  if (primitive.algorithm.starts_with("log")) throw Unsupported("tbench has no op for the logarithm of a softmax");
  return same_shape_chain({{{"op", "softmax"}, {"axis", primitive.axis}}, {batched_shape(primitive)}});
}

Chain binary_chain(const Primitive& primitive) {
  std::vector<Shape> shapes = problem_shapes(primitive, 2);
  shapes[1].resize(std::max(shapes[0].size(), shapes[1].size()), 1);  // oneDNN lines axes up at the front
  const std::optional<Shape> output = broadcast_shape(shapes[0], shapes[1]);
  if (!output) throw UsageError("its shapes don't broadcast");
  if (binary_op(primitive.algorithm).empty()) throw Unsupported("tbench has no op {}", primitive.algorithm);
  return {{binary_layer(binary_op(primitive.algorithm), shapes[0], shapes[1])}, *output};
}

Chain sum_chain(const Primitive& primitive) {
  const Shape shape = problem_shapes(primitive, 1)[0];
  if (primitive.sources <= 2) return same_shape_chain(binary_layer("add", shape, shape));
  std::string formula = "x";
  for (size_t term = 1; term < primitive.sources; ++term) formula += fmt::format(" + x{}", term);
  return same_shape_chain({{{"expr", formula}}, {shape}});
}

Chain concat_chain(const Primitive& primitive) {
  const std::vector<Shape> shapes = problem_shapes(primitive, 2);
  Layer layer{{{"op", "concat"}, {"axis", primitive.axis}}, shapes};
  if (std::ranges::count(shapes, shapes[0]) == std::ssize(shapes))
    layer.sizes = {{"shape", shape_text(shapes[0])}, {"inputs", shapes.size()}};
  return same_shape_chain(std::move(layer));  // it takes no post-ops, which alone need its output
}

Chain reduction_chain(const Primitive& primitive) {
  const std::vector<Shape> shapes = problem_shapes(primitive, 2);
  const std::string op = primitive.algorithm == "max" ? "amax" : primitive.algorithm;
  if (op != "sum" && op != "mean" && op != "amax") throw Unsupported("tbench has no reduction {}", op);
  if (shapes[0].size() != shapes[1].size()) throw UsageError("its shapes differ in rank");
  Shape axes, output;
  for (size_t axis = 0; axis < shapes[0].size(); ++axis)
    shapes[0][axis] == shapes[1][axis] ? output.push_back(shapes[0][axis]) : axes.push_back(axis);
  if (output.empty()) output = {1};
  return {{Layer{{{"op", op}, {"axes", axes}}, {shapes[0]}}}, output};
}

Chain resampling_chain(const Primitive& primitive) {
  const Sizes sizes(primitive.problem, "mb ic i* o*");
  const Shape input = image_shape(primitive, sizes), size = sizes.along_axes('o');
  Shape output{input[0], input[1]};
  output.insert(output.end(), size.begin(), size.end());
  return {{Layer{{{"op", "interpolate"}, {"size", shape_text(size)}, {"mode", primitive.algorithm}}, {input}}}, output};
}

Chain reorder_chain(const Primitive& primitive) {
  const Shape shape = problem_shapes(primitive, 1)[0];
  const auto order_of = [&](const Operand& operand) {
    return order_in(operand.tag.empty() ? kPlainAxes.substr(0, shape.size()) : std::string_view(operand.tag),
                    shape.size());
  };
  const std::optional<Shape> from = order_of(primitive.source), to = order_of(primitive.destination);
  if (!from || !to) throw Unsupported("it packs or unpacks a tensor, and no call beside it uses that tensor");
  Chain chain = same_shape_chain(permute_layer(shape, *from, *to));
  const std::string dtype = tbench_dtype(primitive.destination.dtype);
  if (dtype == tbench_dtype(primitive.source.dtype)) return chain;
  if (chain.layers[0].keys["op"] == "copy")
    chain.layers[0].keys = {{"op", "cast"}, {"to", dtype}};
  else
    chain.layers.push_back({{{"op", "cast"}, {"to", dtype}}});
  return chain;
}

struct PrimitiveKind {
  std::string_view name;
  Chain (*chain)(const Primitive&);
  /// Whether the order of an image's axes in memory matters to it.
  bool has_layout = false;
};

constexpr PrimitiveKind kPrimitiveKinds[] = {
    {"conv", window_chain, true},      {"deconv", window_chain, true}, {"pool", window_chain, true},
    {"matmul", matmul_chain},          {"ip", inner_product_chain},    {"bnorm", batch_norm_chain, true},
    {"gnorm", group_norm_chain, true}, {"lnorm", layer_norm_chain},    {"eltwise", eltwise_chain},
    {"softmax", softmax_chain},        {"binary", binary_chain},       {"sum", sum_chain},
    {"concat", concat_chain},          {"reduction", reduction_chain}, {"resampling", resampling_chain, true},
    {"reorder", reorder_chain}};

const PrimitiveKind& kind_of(const Primitive& primitive) {
  const auto* found = std::ranges::find(kPrimitiveKinds, primitive.kind, &PrimitiveKind::name);
  if (found == std::end(kPrimitiveKinds)) throw Unsupported("tbench has no such op");
  return *found;
}

}  // namespace

std::span<const std::string_view> primitive_kinds() {
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    for (const PrimitiveKind& kind : kPrimitiveKinds) all.push_back(kind.name);
    return all;
  }();
  return names;
}

bool is_channels_first(std::string_view tag) {
  return (tag.size() > 2 && kPlainAxes.starts_with(tag)) || tag == "abx" || tag == "ncw" || tag == "nchw" ||
         tag == "ncdhw";
}

Chain chain_of(const Primitive& primitive) {
  const PrimitiveKind& kind = kind_of(primitive);
  Primitive whole = primitive;
  // Only one of a layer's two gradient calls has the bias, and both must come to one case.
  if (primitive.call != CallKind::whole) whole.has_bias = false;
  Chain chain = kind.chain(whole);
  add_post_ops(chain, primitive.post_ops);
  return chain;
}

Json case_of(const Primitive& primitive, const Chain& chain, bool is_channels_first) {
  Json keys = keys_of(chain.layers);
  if (const std::string dtype = tbench_dtype(primitive.source.dtype); dtype != "f32") keys["dtype"] = dtype;
  if (is_channels_first && kind_of(primitive).has_layout) keys["layout"] = "nchw";
  if (primitive.is_backward) keys["pass"] = "backward";
  return keys;
}

}  // namespace tbench::capture
