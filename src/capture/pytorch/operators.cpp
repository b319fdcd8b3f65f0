#include "capture/pytorch/operators.hpp"

#include <algorithm>
#include <map>

#include "base/error.hpp"
#include "capture/layer.hpp"
#include "capture/pytorch/arguments.hpp"

namespace tbench::capture {
namespace {

/// `op` is the name of the row below, for those that share a function.
using Convert = Json (*)(const Arguments& arguments, std::string_view op);

Json typed_case(const Layer& layer, const Arguments& arguments, size_t tensor = 0) {
  Json keys = keys_of({layer});
  if (const std::string dtype = arguments.dtype(tensor); dtype != "f32") keys["dtype"] = dtype;
  return keys;
}

/// For an op whose first argument is an image.
Json image_case(Json keys, const Arguments& arguments) {
  const Shape shape = arguments.shape(0);
  Json whole = typed_case({std::move(keys), {shape}}, arguments);
  if (shape.size() > 2 && arguments.order(0).back() != 1) whole["layout"] = "nchw";
  return whole;
}

void put_window(Json& keys, const char* key, const Shape& sizes, const std::string& usual) {
  if (!sizes.empty() && window_text(sizes) != usual) keys[key] = window_text(sizes);
}

Json convolution_case(const Arguments& arguments, std::string_view /*op*/) {
  const Shape weight = arguments.shape(1);
  if (weight.size() < 3) throw Unsupported("its weight has no window");
  const bool is_transposed = arguments.flag(6);
  const int64_t groups = arguments.integer(8);
  Json keys{{"op", fmt::format("{}{}d", is_transposed ? "conv_transpose" : "conv", weight.size() - 2)},
            {"filters", is_transposed ? element_count(Shape{weight[1], std::max<int64_t>(groups, 1)}) : weight[0]},
            {"kernel", window_text({weight.begin() + 2, weight.end()})}};
  put_window(keys, "stride", arguments.integers(3), "1");
  put_window(keys, "padding", arguments.integers(4), "0");
  put_window(keys, "dilation", arguments.integers(5), "1");
  if (is_transposed) put_window(keys, "output_padding", arguments.integers(7), "0");
  if (groups != 1) keys["groups"] = groups;
  // The backward operator has the bias's sizes there, and says last which gradients it wants.
  if (arguments.is_tensor(2) || arguments.text(9).ends_with("True]")) keys["bias"] = true;
  return image_case(std::move(keys), arguments);
}

Json pool_case(const Arguments& arguments, std::string_view op) {
  const std::string kernel = window_text(arguments.integers(1));
  Json keys{{"op", op}, {"kernel", kernel}};
  put_window(keys, "stride", arguments.integers(2), kernel);
  put_window(keys, "padding", arguments.integers(3), "0");
  const bool is_max = op.starts_with("max");
  if (is_max) put_window(keys, "dilation", arguments.integers(4), "1");
  if (arguments.flag(is_max ? 5 : 4)) keys["ceil_mode"] = true;
  if (!is_max && !arguments.flag(5)) keys["count_include_pad"] = false;
  return image_case(std::move(keys), arguments);
}

Json adaptive_pool_case(const Arguments& arguments, std::string_view op) {
  const Shape shape = arguments.shape(0), size = arguments.integers(1);
  if (size.size() + 2 != shape.size()) throw Unsupported("its input has no batch");
  if (window_text(size) == "1" && shape.size() == 4) return image_case({{"op", "global_avgpool"}}, arguments);
  Shape kernel;
  for (size_t axis = 0; axis < size.size(); ++axis) {
    if (size[axis] < 1 || shape[axis + 2] % size[axis] != 0) throw Unsupported("its windows differ in size");
    kernel.push_back(shape[axis + 2] / size[axis]);
  }
  return image_case({{"op", op}, {"kernel", window_text(kernel)}}, arguments);
}

Json linear_case(const Arguments& arguments, std::string_view /*op*/) {
  return typed_case(linear_layer(arguments.shape(0), arguments.shape(1).front(), arguments.is_tensor(2)), arguments);
}

Json addmm_case(const Arguments& arguments, std::string_view /*op*/) {
  return typed_case(linear_layer(arguments.shape(1), arguments.shape(2).back(), true), arguments);
}

Json product_case(const Arguments& arguments, std::string_view /*op*/) {
  const auto is_transposed = [&](size_t factor) {
    const Shape order = arguments.order(factor);
    return order.back() + 2 == std::ssize(order) && arguments.shape(factor).back() > 1;
  };
  return typed_case(product_chain(arguments.shape(0), arguments.shape(1), is_transposed(0), is_transposed(1)).layers[0],
                    arguments);
}

Json attention_case(const Arguments& arguments, std::string_view op) {
  const Shape q = with_rank(arguments.shape(0), std::max<size_t>(arguments.shape(0).size(), 4));
  const Shape k = with_rank(arguments.shape(1), std::max<size_t>(arguments.shape(1).size(), 4));
  if (q.size() > 4 || k.size() > 4 || arguments.shape(2).back() != q[3])
    throw Unsupported("its tensors have other shapes than `attention`'s");
  Json sizes{{"batch", q[0]}, {"heads", q[1]}, {"seq", q[2]}, {"head_dim", q[3]}};
  if (k[2] != q[2]) sizes["kv_seq"] = k[2];
  if (k[1] != q[1]) sizes["kv_heads"] = k[1];
  const bool is_backward = op == "backward";
  if (const size_t mask = is_backward ? 7 : 3; arguments.is_tensor(mask)) {
    sizes["mask"] = arguments.dtype(mask) == "bool" ? "bool" : "bias";
    sizes["mask_shape"] = shape_text(arguments.shape(mask));
  }
  if (arguments.flag(is_backward ? 6 : 5)) sizes["causal"] = true;
  return typed_case({{{"op", "attention"}}, {q}, std::move(sizes)}, arguments);
}

Json batch_norm_case(const Arguments& arguments, std::string_view op) {
  if (op == "forward" && arguments.flag(5))
    throw Unsupported("a batchnorm that works out the batch's statistics runs only within a training step");
  return image_case({{"op", "batchnorm"}}, arguments);
}

Json group_norm_case(const Arguments& arguments, std::string_view /*op*/) {
  return image_case({{"op", "groupnorm"}, {"groups", arguments.integer(1)}}, arguments);
}

Json row_norm_case(const Arguments& arguments, std::string_view op) {
  Shape shape = arguments.shape(0);
  const size_t axes = std::clamp<size_t>(arguments.integers(1).size(), 1, shape.size());
  const int64_t row = element_count(std::span(shape).last(axes));
  shape.resize(shape.size() - axes + 1);
  shape.back() = row;
  return typed_case(unary_layer(op, shape), arguments);
}

Json unary_case(const Arguments& arguments, std::string_view op) {
  Layer layer = unary_layer(op, arguments.shape(0));
  if (op == "clamp") {
    if (const auto least = arguments.number(1)) layer.keys["min"] = *least;
    if (const auto most = arguments.number(2)) layer.keys["max"] = *most;
  }
  if (op == "leaky_relu") layer.keys["negative_slope"] = arguments.number(1).value_or(0.01);
  if (op == "softmax") layer.keys["axis"] = arguments.integer(1);
  return typed_case(layer, arguments);
}

Json binary_case(const Arguments& arguments, std::string_view op) {
  const Shape x = arguments.shape(0);
  // The time of a power depends on its exponent.
  if (op == "pow" && !arguments.is_tensor(1)) {
    const std::optional<double> exponent = arguments.number(1);
    if (!exponent) throw Unsupported("its exponent was not recorded");
    return typed_case({{{"expr", exponent == 2 ? "x * x" : fmt::format("pow(x, {})", *exponent)}}, {x}}, arguments);
  }
  // A scalar takes the dtype of the tensor beside it.
  const size_t typed = !arguments.is_tensor(0) && arguments.is_tensor(1) ? 1 : 0;
  return typed_case(binary_layer(op, x, arguments.shape(1)), arguments, typed);
}

Json reduction_case(const Arguments& arguments, std::string_view op) {
  Layer layer = unary_layer(op, arguments.shape(0));
  // Without axes, a dtype may stand there.
  if (arguments.text(1).starts_with('[') && !arguments.integers(1).empty()) layer.keys["axes"] = arguments.integers(1);
  return typed_case(layer, arguments);
}

Json embedding_case(const Arguments& arguments, std::string_view /*op*/) {
  const Shape table = arguments.shape(0);
  return typed_case(
      {{{"op", "embedding"}, {"vocabulary", table.front()}, {"features", table.back()}}, {arguments.shape(1)}},
      arguments);
}

/// The profiler gives no dtype for a list.
Json concat_case(const Arguments& arguments, std::string_view /*op*/) {
  Layer layer{{{"op", "concat"}, {"axis", arguments.integer(1)}}, arguments.shapes(0)};
  if (std::ranges::count(layer.inputs, layer.inputs[0]) == std::ssize(layer.inputs))
    layer.sizes = {{"shape", shape_text(layer.inputs[0])}, {"inputs", layer.inputs.size()}};
  return keys_of({layer});
}

Json upsample_case(const Arguments& arguments, std::string_view mode) {
  if (arguments.integers(1).empty()) throw Unsupported("its size was not recorded");
  Json keys{{"op", "interpolate"}, {"size", shape_text(arguments.integers(1))}, {"mode", mode}};
  if (mode != "nearest" && arguments.flag(2)) keys["align_corners"] = true;
  return image_case(std::move(keys), arguments);
}

Json copy_case(const Arguments& arguments, std::string_view /*op*/) {
  const Shape shape = arguments.shape(0);
  if (shape != arguments.shape(1)) throw Unsupported("it broadcasts");
  if (arguments.dtype(0) != arguments.dtype(1))
    return typed_case({{{"op", "cast"}, {"to", arguments.dtype(0)}}, {shape}}, arguments, 1);
  return typed_case(permute_layer(shape, arguments.order(1), arguments.order(0)), arguments);
}

struct Operator {
  Convert convert;
  std::string op;
  /// Its first argument is a gradient, and then come those of the forward operator.
  bool is_backward = false;
};

std::map<std::string, Operator, std::less<>> make_operators() {
  std::map<std::string, Operator, std::less<>> all{
      {"convolution", {convolution_case}},
      {"convolution_backward", {convolution_case, "", true}},
      {"linear", {linear_case}},
      {"addmm", {addmm_case}},
      {"mm", {product_case}},
      {"bmm", {product_case}},
      {"matmul", {product_case}},
      {"scaled_dot_product_attention", {attention_case}},
      {"_scaled_dot_product_flash_attention_for_cpu_backward", {attention_case, "backward", true}},
      {"batch_norm", {batch_norm_case, "forward"}},
      {"native_batch_norm", {batch_norm_case, "forward"}},
      {"_native_batch_norm_legit_no_training", {batch_norm_case}},
      {"native_batch_norm_backward", {batch_norm_case, "", true}},
      {"group_norm", {group_norm_case}},
      {"layer_norm", {row_norm_case, "layernorm"}},
      {"native_layer_norm", {row_norm_case, "layernorm"}},
      {"native_layer_norm_backward", {row_norm_case, "layernorm", true}},
      {"rms_norm", {row_norm_case, "rmsnorm"}},
      {"softmax", {unary_case, "softmax"}},
      {"_softmax", {unary_case, "softmax"}},
      {"_softmax_backward_data", {unary_case, "softmax", true}},
      {"threshold_backward", {unary_case, "relu", true}},
      {"hardtanh", {unary_case, "clamp"}},
      {"hardtanh_backward", {unary_case, "clamp", true}},
      {"clamp_min", {unary_case, "clamp"}},
      {"embedding", {embedding_case}},
      {"cat", {concat_case}},
      {"copy", {copy_case}},
      {"upsample_bilinear2d", {upsample_case, "linear"}},
      {"upsample_trilinear3d", {upsample_case, "linear"}},
      {"upsample_bicubic2d", {upsample_case, "cubic"}},
  };
  for (const std::string op : {"relu", "relu6",    "leaky_relu", "elu",         "sigmoid", "tanh", "gelu", "silu",
                               "mish", "softplus", "hardswish",  "hardsigmoid", "clamp",   "neg",  "abs",  "reciprocal",
                               "exp",  "log",      "erf",        "sin",         "cos",     "sqrt", "rsqrt"}) {
    all[op] = {unary_case, op};
    all[op + "_backward"] = {unary_case, op, true};
  }
  for (const std::string op : {"add", "sub", "mul", "div", "pow", "minimum", "maximum"}) all[op] = {binary_case, op};
  for (const std::string op : {"sum", "mean", "amax"}) all[op] = {reduction_case, op};
  for (const std::string axes : {"1d", "2d", "3d"}) {
    all["max_pool" + axes] = all["max_pool" + axes + "_with_indices"] = {pool_case, "maxpool" + axes};
    all["max_pool" + axes + "_with_indices_backward"] = {pool_case, "maxpool" + axes, true};
    all["avg_pool" + axes] = {pool_case, "avgpool" + axes};
    all["avg_pool" + axes + "_backward"] = {pool_case, "avgpool" + axes, true};
    all["adaptive_avg_pool" + axes] = {adaptive_pool_case, "avgpool" + axes};
    all["upsample_nearest" + axes] = {upsample_case, "nearest"};
  }
  all["_convolution"] = all["convolution"];
  return all;
}

}  // namespace

Json case_of_operator(std::string_view name, const Json& arguments) {
  static const auto operators = make_operators();
  constexpr std::string_view kPrefix = "aten::";
  if (!name.starts_with(kPrefix)) throw Unsupported("it is not one of PyTorch's own operators");
  name.remove_prefix(kPrefix.size());
  if (name.ends_with('_')) name.remove_suffix(1);  // in place
  const auto found = operators.find(name);
  if (found == operators.end()) throw Unsupported("it has no case");
  const auto& [convert, op, is_backward] = found->second;
  Json keys = convert(Arguments(arguments, is_backward ? 1 : 0), op);
  if (is_backward) keys["pass"] = "backward";
  return keys;
}

}  // namespace tbench::capture
