// Elementwise work, alone or fused behind another primitive.
#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/error.hpp"
#include "base/text.hpp"
#include "capture/onednn/primitive.hpp"
#include "capture/onednn/spelling.hpp"

namespace tbench::capture {
namespace {

/// `mask` has a bit for each axis along which the operand varies. benchdnn has names for some.
Shape operand_shape(Shape output, std::string_view mask) {
  static const std::map<std::string_view, int64_t> kPolicies{{"", 0},          {"common", 0},    {"per_oc", 2},
                                                             {"per_dim_0", 1}, {"per_dim_1", 2}, {"per_dim_01", 3},
                                                             {"per_dim_2", 4}, {"per_dim_3", 8}, {"per_tensor", -1}};
  const int64_t bits = kPolicies.contains(mask) ? kPolicies.at(mask) : size_in(mask);
  for (size_t axis = 0; axis < output.size(); ++axis) {
    if ((bits >> axis & 1) == 0) output[axis] = 1;
  }
  return output;
}

Layer post_op_layer(std::string_view text, const Shape& output) {
  std::vector<std::string_view> parts = pieces_between(text, ':');
  parts.resize(std::max<size_t>(parts.size(), 3));
  std::string name(parts[0]);
  RE2::Replace(&name, "^(eltwise|binary)_", "");
  if (name == "sum") return {{{"op", "add"}}, {output}};
  if (const std::string op = binary_op(name); !op.empty()) return {{{"op", op}}, {operand_shape(output, parts[2])}};
  if (name == "dw" || name.starts_with("dw_") || name == "prelu") throw Unsupported("tbench has no post-op {}", name);
  const auto number = [](std::string_view part) { return part.empty() ? 0 : real_in(part); };
  return activation_layer(name, number(parts[1]), number(parts[2]));
}

}  // namespace

Layer activation_layer(std::string algorithm, double alpha, double beta) {
  RE2::Replace(&algorithm, "_use_dst_for_bwd$|_dst$", "");
  if (algorithm == "relu" && alpha != 0) return {{{"op", "leaky_relu"}, {"negative_slope", alpha}}};
  if (algorithm == "elu") return {{{"op", "elu"}, {"alpha", alpha}}};
  if (algorithm == "square") return {{{"expr", "x * x"}}};
  if (algorithm == "linear") return {{{"expr", fmt::format("x * ({}) + ({})", alpha, beta)}}};
  if (algorithm == "pow") return {{{"expr", fmt::format("({}) * pow(x, {})", alpha, beta)}}};
  if (algorithm == "bounded_relu") return {{{"op", "clamp"}, {"min", 0}, {"max", alpha}}};
  if (algorithm == "clip" || algorithm == "clip_v2") {
    Layer clamp = unary_layer("clamp", {});
    if (std::isfinite(alpha)) clamp.keys["min"] = alpha;
    if (std::isfinite(beta)) clamp.keys["max"] = beta;
    return {std::move(clamp.keys)};
  }
  static const std::map<std::string_view, std::string_view> kOps{{"relu", "relu"},
                                                                 {"tanh", "tanh"},
                                                                 {"abs", "abs"},
                                                                 {"sqrt", "sqrt"},
                                                                 {"exp", "exp"},
                                                                 {"log", "log"},
                                                                 {"mish", "mish"},
                                                                 {"logistic", "sigmoid"},
                                                                 {"soft_relu", "softplus"},
                                                                 {"swish", "silu"},
                                                                 {"gelu_erf", "gelu"},
                                                                 {"gelu_tanh", "gelu_tanh"},
                                                                 {"gelu", "gelu_tanh"},
                                                                 {"hardswish", "hardswish"},
                                                                 {"hardsigmoid", "hardsigmoid"}};
  if (!kOps.contains(algorithm)) throw Unsupported("tbench has no op {}", algorithm);
  return {{{"op", kOps.at(algorithm)}}};
}

std::string binary_op(std::string_view algorithm) {
  if (algorithm == "max" || algorithm == "min") return std::string(algorithm) + "imum";
  constexpr std::string_view kSame[] = {"add", "sub", "mul", "div", "ge", "gt", "le", "lt", "eq", "ne"};
  return std::ranges::count(kSame, algorithm) > 0 ? std::string(algorithm) : "";
}

void add_post_ops(Chain& chain, const std::string& text) {
  // oneDNN 1 writes 'sum;eltwise_relu;'. A plus may also be that of an exponent.
  std::string ops = lower_case(text);
  std::erase(ops, '\'');
  RE2::GlobalReplace(&ops, R"(\+([a-z]))", R"(;\1)");
  for (const std::string_view one : pieces_between(ops, ';')) {
    if (!one.empty()) chain.layers.push_back(post_op_layer(one, chain.output));
  }
}

}  // namespace tbench::capture
