#include "cpu/random_cases.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "graph/program.hpp"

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

Json random_window_op(Random& random) {
  const std::string op = one_of(random, {"conv2d", "conv2d", "maxpool2d", "avgpool2d"});
  const int64_t groups = one_of(random, {1, 1, 2, 8});
  const Shape kernel{some_size(random, 7), some_size(random, 7)};
  Json keys{{"op", op},
            {"shape",
             {some_size(random, 4), groups * some_size(random, 24 / groups), 13 + some_size(random, 40),
              13 + some_size(random, 40)}},
            {"kernel", kernel},
            {"stride", {some_size(random, 3), some_size(random, 3)}},
            {"padding", one_of<Json>(random, {"same", "valid", Shape{kernel[0] / 2, kernel[1] / 2}})}};
  if (op != "conv2d") return keys;
  keys.update({{"groups", groups},
               {"filters", groups * some_size(random, 40 / groups)},
               {"dilation", {some_size(random, 2), some_size(random, 2)}},
               {"bias", random.below(2) == 0}});
  return keys;
}

Json random_attention(Random& random) {
  const int64_t kv_heads = some_size(random, 2);
  const int64_t seq = some_size(random, 150);
  return {{"op", "attention"},
          {"batch", 1},
          {"heads", kv_heads * some_size(random, 3)},
          {"kv_heads", kv_heads},
          {"seq", seq},
          {"kv_seq", seq - 1 + some_size(random, 600)},
          {"head_dim", some_size(random, 64)},
          {"causal", random.below(2) == 0}};
}

const FunctionInfo& random_function(Random& random) {
  const FunctionInfo& info = all_functions()[random.below(static_cast<int>(Function::greater))];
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
  return fmt::format("{}({}{})", info.name, first, info.arity == 2 ? ", " + second() : "");
}

}  // namespace

Json random_op(Random& random) {
  const auto coin = [&] { return random.below(2) == 0; };
  switch (random.below(12)) {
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
    default:
      return {{"op", random_function(random).name}, {"shape", some_matrix(random, 4000)}};
  }
}

Json random_expression(Random& random) {
  return {{"expr", random_formula(random, 1 + random.below(4))}, {"shape", some_matrix(random, 4000)}};
}

Json random_graph(Random& random, int size) {
  // Each keeps the shape, so that any node can read any other.
  const Json unary[] = {{{"op", "conv2d"}, {"filters", size}, {"kernel", {3, 3}}, {"padding", "same"}},
                        {{"op", "conv2d"}, {"filters", size}, {"kernel", {1, 1}}, {"bias", true}, {"groups", 2}},
                        {{"op", "batchnorm"}},
                        {{"op", "batchnorm"}},
                        {{"op", "relu"}},
                        {{"op", "relu"}},
                        {{"op", "silu"}},
                        {{"op", "tanh"}},
                        {{"op", "neg"}},
                        {{"op", "copy"}},
                        {{"op", "maxpool2d"}, {"kernel", {2, 2}}, {"padding", "same"}},
                        {{"op", "linear"}, {"features", size}},
                        {{"op", "softmax"}, {"axis", 1}},
                        {{"op", "rmsnorm"}},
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
