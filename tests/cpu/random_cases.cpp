#include "cpu/random_cases.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "graph/formula.hpp"

namespace tbench::test {
namespace {

template <class T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(choices.size())];
}

/// From 1 to `most`, and as often under its root as over it.
int64_t some_size(Random& random, double most) { return static_cast<int64_t>(std::pow(most + 1, random.fraction())); }

/// A shape of two axes with up to `elements`, either of which may be the long one.
Json some_matrix(Random& random, double elements) {
  const int64_t rows = some_size(random, elements / 4);
  return {rows, some_size(random, elements / rows)};
}

/// N x C and one to three axes, each of `least` or more.
Shape some_image(Random& random, int axes, int64_t channels, int64_t least) {
  Shape shape{some_size(random, 4), channels};
  for (int axis = 0; axis < axes; ++axis) shape.push_back(least + some_size(random, std::array{400, 40, 6}[axes - 1]));
  return shape;
}

Json random_window_op(Random& random) {
  const std::string family = one_of(random, {"conv", "conv", "conv_transpose", "maxpool", "avgpool"});
  const int axes = one_of(random, {1, 2, 2, 2, 3});
  const int64_t groups = one_of(random, {1, 1, 2, 8});
  const int64_t longest = axes == 3 ? 3 : 7;
  const auto each_axis = [&](int64_t most) {
    Shape sizes(axes);
    for (int64_t& size : sizes) size = some_size(random, most);
    return sizes;
  };
  const Shape kernel = each_axis(longest);
  Shape half = kernel;
  for (int64_t& size : half) size /= 2;
  Json keys{{"op", fmt::format("{}{}d", family, axes)},
            {"shape", some_image(random, axes, groups * some_size(random, 24.0 / groups), 2 * longest - 1)},
            {"kernel", kernel},
            {"stride", each_axis(3)},
            {"dilation", each_axis(random.below(2) + 1)},
            {"padding", one_of<Json>(random, {"same", "valid", half, half})}};
  if (keys["padding"].is_array() && random.below(2) == 0) keys["padding_after"] = Shape(axes, 0);
  if (family.ends_with("pool")) {
    keys.update({{"ceil_mode", random.below(2) == 0}, {"count_include_pad", random.below(2) == 0}});
  } else {
    keys.update(
        {{"groups", groups}, {"filters", groups * some_size(random, 40.0 / groups)}, {"bias", random.below(2) == 0}});
  }
  return keys;
}

Json random_resampling(Random& random) {
  const int axes = 1 + random.below(3);
  Json keys{{"shape", some_image(random, axes, some_size(random, 20), 4)}};
  const auto margins = [&] { return Shape{random.below(6) - 1, random.below(6) - 1}; };
  if (axes > 1 && random.below(3) == 0) {
    keys.update({{"op", "pad"},
                 {"before", margins()},
                 {"after", margins()},
                 {"mode", one_of(random, {"constant", "reflect", "replicate"})}});
  } else if (random.below(3) == 0) {
    keys.update({{"op", "slice"}, {"axis", 2}, {"start", random.below(4)}, {"step", some_size(random, 3)}});
  } else {
    keys.update({{"op", "interpolate"},
                 {"scale", 0.3 + 2 * random.fraction()},
                 {"mode", one_of(random, {"nearest", "linear", "cubic"})}});
    keys["align_corners"] = keys["mode"] != "nearest" && random.below(2) == 0;
  }
  return keys;
}

Json random_attention(Random& random) {
  const int64_t kv_heads = some_size(random, 2);
  const int64_t seq = some_size(random, 150);
  Json keys{{"op", "attention"},
            {"batch", 1},
            {"heads", kv_heads * some_size(random, 3)},
            {"kv_heads", kv_heads},
            {"seq", seq},
            {"kv_seq", seq - 1 + some_size(random, 600)},
            {"head_dim", some_size(random, 64)},
            {"causal", random.below(2) == 0}};
  if (random.below(2) == 0) return keys;
  keys["mask"] = one_of(random, {"bool", "bias"});
  keys["mask_shape"] = {one_of<Json>(random, {1, keys["heads"]}), one_of<Json>(random, {1, seq}), keys["kv_seq"]};
  return keys;
}

const FunctionInfo& random_function(Random& random) {
  const FunctionInfo& info = all_functions()[random.below(static_cast<int>(Function::gate))];
  return info.function != Function::isnan ? info : random_function(random);
}

std::string random_formula(Random& random, int depth) {
  if (depth == 0) return one_of(random, {"x", "x", "y", "z"});
  const std::string first = random_formula(random, depth - 1);
  const auto second = [&] {
    return random.below(3) == 0 ? one_of(random, {"2", "0.1", "255"}) : random_formula(random, random.below(depth));
  };
  if (random.below(2) == 0) {
    const char sign = one_of(random, {'+', '-', '*'});
    return fmt::format("({} {} {})", first, sign, second());
  }
  const FunctionInfo& info = random_function(random);
  std::string arguments = first;
  for (int argument = 1; argument < info.arity; ++argument) arguments += ", " + second();
  return fmt::format("{}({})", info.name, arguments);
}

}  // namespace

Json random_op(Random& random) {
  const auto coin = [&] { return random.below(2) == 0; };
  switch (random.below(17)) {
    case 0:
      return {{"op", "matmul"},
              {"m", some_size(random, 70)},
              {"n", some_size(random, 300)},
              {"k", some_size(random, 3000)},
              {"batch", some_size(random, 2)},
              {"transpose_a", coin()},
              {"transpose_b", coin()}};
    case 1:
      return {{"op", "linear"},
              {"shape", some_matrix(random, 2e4)},
              {"features", some_size(random, 300)},
              {"bias", coin()}};
    case 2:
    case 3:
      return random_window_op(random);
    case 4:
      return {
          {"op", one_of(random, {"batchnorm", "global_avgpool"})},
          {"shape", {1 + some_size(random, 4), some_size(random, 20), some_size(random, 64), some_size(random, 64)}}};
    case 5:
      return {{"op", one_of(random, {"layernorm", "rmsnorm"})}, {"shape", some_matrix(random, 1e5)}};
    case 6:
      return {{"op", one_of(random, {"softmax", "cross_entropy"})},
              {"shape", some_matrix(random, 1e5)},
              {"axis", random.below(2)}};
    case 7:
      return {{"op", one_of(random, {"sum", "mean", "amax"})},
              {"shape", some_matrix(random, 2e5)},
              {"axes", one_of<Shape>(random, {{0}, {1}, {0, 1}})}};
    case 8:
      return random_attention(random);
    case 9:
    case 10:
      return random_resampling(random);
    case 11: {
      const int64_t groups = some_size(random, 8);
      return {{"op", "groupnorm"},
              {"shape", some_image(random, 1 + random.below(3), groups * some_size(random, 6), 0)},
              {"groups", groups}};
    }
    case 12:
      return {{"op", "embedding"},
              {"shape", some_matrix(random, 2000)},
              {"vocabulary", some_size(random, 300)},
              {"features", some_size(random, 70)}};
    case 13:
      return {{"op", "rope"},
              {"shape", {some_size(random, 4), some_size(random, 90), 2 * some_size(random, 64)}},
              {"interleaved", coin()}};
    default:
      return {{"op", random_function(random).name}, {"shape", some_matrix(random, 4000)}};
  }
}

Json random_expression(Random& random) {
  const std::string formula = random_formula(random, 1 + random.below(4));
  const Shape shape = some_matrix(random, 4000);
  Json inputs = Json::object();
  for (const std::string& name : parse_formula(formula).inputs) {
    if (name == "x" || random.below(2) == 0) continue;
    inputs[name] = {{"shape", one_of<Shape>(random, {shape, {shape[1]}, {shape[0], 1}})}};
    if (random.below(3) == 0) inputs[name]["dtype"] = one_of(random, {"i32", "i64", "u8", "bool"});
  }
  return {{"expr", formula}, {"shape", shape}, {"inputs", inputs}};
}

Json random_graph(Random& random, int size) {
  // Each keeps the shape, so that any node can read any other.
  const Json unary[] = {
      {{"op", "conv2d"}, {"filters", size}, {"kernel", {3, 3}}, {"padding", "same"}},
      {{"op", "conv2d"}, {"filters", size}, {"kernel", {1, 1}}, {"bias", true}, {"groups", 2}},
      {{"op", "batchnorm"}},
      {{"op", "batchnorm"}},
      {{"op", "relu"}},
      {{"op", "relu"}},
      {{"op", "silu"}},
      {{"op", "tanh"}},
      {{"op", "neg"}},
      {{"op", "copy"}},
      {{"op", "maxpool2d"}, {"kernel", {2, 2}}, {"stride", {1, 1}}, {"padding", "same"}},
      {{"op", "linear"}, {"features", size}},
      {{"op", "softmax"}, {"axis", 1}},
      {{"op", "rmsnorm"}},
      {{"op", "groupnorm"}, {"groups", 2}},
      {{"op", "conv_transpose2d"}, {"filters", size}, {"kernel", {3, 3}}, {"padding", "same"}, {"bias", true}},
      {{"op", "pad"}, {"before", {1, -1}}, {"after", {-1, 1}}},
      {{"op", "relu6"}},
      {{"expr", "where(a > 0.5, a, a * a)"}},
      {{"op", "reshape"}, {"to", {2, size, size, size}}},
      {{"op", "permute"}, {"axes", {0, 3, 1, 2}}}};
  std::vector<std::string> names{"x"};
  const auto pick = [&] { return random.below(2) == 0 ? names.back() : names[random.below(names.size())]; };
  Json nodes = Json::array();
  for (int64_t count = 3 + random.below(10); count > 0; --count) {
    Json node = random.below(3) == 0
                    ? Json{{"op", one_of(random, {"add", "add", "add", "mul", "sub", "maximum", "matmul"})},
                           {"in", Json::array({pick(), pick()})}}
                    : unary[random.below(std::size(unary))];
    if (!node.contains("in")) node["in"] = Json::array({pick()});
    node["name"] = names.emplace_back("n" + std::to_string(names.size()));
    nodes.push_back(node);
  }
  return {{"inputs", {{"x", {2, size, size, size}}}}, {"nodes", nodes}};
}

}  // namespace tbench::test
