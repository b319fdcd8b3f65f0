#include "support/op_cases.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

namespace tbench::test {
namespace {

/// What the suite would fill in, for the keys that the cases below leave out.
constexpr std::string_view kOpDefaults = R"({"stride": [1, 1], "padding": [0, 0], "dilation": [1, 1], "groups": 1,
  "bias": false, "transpose_a": false, "transpose_b": false, "epsilon": 1e-5, "axis": -1, "causal": false})";

constexpr std::string_view kCases[] = {
    R"({"op": "matmul", "m": 5, "n": 19, "k": 7, "batch": 1})",
    R"({"op": "matmul", "m": 3, "n": 4, "k": 17, "batch": 2, "transpose_a": true})",
    R"({"op": "matmul", "m": 9, "n": 2, "k": 5, "batch": 3, "transpose_b": true})",
    R"({"op": "matmul", "m": 1, "n": 6, "k": 3, "batch": 1, "transpose_a": true, "transpose_b": true})",
    R"({"op": "linear", "shape": [2, 3, 11], "features": 5, "bias": true})",
    R"({"op": "linear", "shape": [8], "features": 17})",
    R"({"op": "conv2d", "shape": [2, 3, 9, 7], "filters": 5, "kernel": [3, 3], "padding": [1, 1], "bias": true})",
    R"({"op": "conv2d", "shape": [1, 4, 8, 10], "filters": 6, "kernel": [2, 3], "stride": [2, 3], "padding": "same", "groups": 2})",
    R"({"op": "conv2d", "shape": [2, 8, 9, 9], "filters": 8, "kernel": [3, 3], "dilation": [2, 1], "padding": [2, 0], "groups": 8})",
    R"({"op": "conv2d", "shape": [1, 16, 6, 6], "filters": 8, "kernel": [1, 1], "stride": [2, 2], "padding": "valid"})",
    R"({"op": "maxpool2d", "shape": [2, 3, 9, 8], "kernel": [3, 3], "stride": [2, 2], "padding": [1, 1]})",
    R"({"op": "maxpool2d", "shape": [1, 9, 7, 7], "kernel": [2, 3], "stride": [2, 3], "padding": "same"})",
    R"({"op": "avgpool2d", "shape": [2, 3, 9, 8], "kernel": [3, 3], "stride": [2, 1], "padding": [1, 1]})",
    R"({"op": "avgpool2d", "shape": [1, 5, 7, 6], "kernel": [2, 3], "stride": [2, 2], "padding": "same"})",
    R"({"op": "global_avgpool", "shape": [2, 11, 3, 5]})",
    R"({"op": "batchnorm", "shape": [3, 5, 4, 3]})",
    R"({"op": "batchnorm", "shape": [7, 19]})",
    R"({"op": "batchnorm", "shape": [2, 3, 21]})",
    R"({"op": "layernorm", "shape": [2, 3, 37]})",
    R"({"op": "rmsnorm", "shape": [5, 41]})",
    R"({"op": "softmax", "shape": [3, 43]})",
    R"({"op": "softmax", "shape": [2, 5, 7], "axis": 1})",
    R"({"op": "cross_entropy", "shape": [6, 13]})",
    R"({"op": "cross_entropy", "shape": [2, 5, 3, 3], "axis": 1})",
    R"({"op": "attention", "batch": 2, "heads": 2, "kv_heads": 2, "seq": 5, "kv_seq": 7, "head_dim": 6})",
    R"({"op": "attention", "batch": 1, "heads": 4, "kv_heads": 2, "seq": 3, "kv_seq": 9, "head_dim": 8, "causal": true})",
    R"({"op": "sum", "shape": [3, 5, 7]})",
    R"({"op": "sum", "shape": [4, 3, 2, 9], "axes": [0, 2]})",
    R"({"op": "mean", "shape": [3, 1, 5, 11], "axes": [0, -1]})",
    R"({"op": "amax", "shape": [6, 21], "axes": [0]})",
    R"({"op": "amax", "shape": [3, 37], "axes": [1]})",
    R"({"op": "reshape", "shape": [2, 3, 4], "to": [4, -1]})",
    R"({"op": "permute", "shape": [2, 3, 4, 5], "axes": [2, 0, 3, 1]})",
    R"({"op": "concat", "shape": [2, 3, 5], "axis": 1, "inputs": 3})",
    R"x({"expr": "sigmoid(f) * c + sigmoid(i) * tanh(g)", "shape": [3, 23]})x",
    R"x({"expr": "0.5 * x * (1 + tanh(0.8 * (x + 0.04 * pow(x, 3)))) - 2 / log(y + 2)", "shape": [2, 3, 3, 4]})x",
    // A residual block: folding, fused adds and activations, and a tensor with two readers.
    R"({"graph": {"inputs": {"x": [2, 8, 5, 5]}, "nodes": [
        {"op": "conv2d", "filters": 8, "kernel": [3, 3], "padding": "same", "bias": true}, {"op": "batchnorm"},
        {"op": "gelu", "name": "a"}, {"op": "conv2d", "filters": 8, "kernel": [1, 1]}, {"op": "batchnorm", "name": "b"},
        {"op": "add", "in": ["b", "a"]}, {"op": "relu", "name": "c"}, {"op": "add", "in": ["c", "x"]},
        {"op": "global_avgpool"}, {"op": "reshape", "to": [2, 8]}, {"op": "linear", "features": 3, "bias": true},
        {"op": "cross_entropy"}]}})",
    // Broadcasts, a concat of images, and two outputs.
    R"({"graph": {"inputs": {"x": [2, 4, 3, 3], "row": [3]}, "nodes": [
        {"op": "global_avgpool"}, {"op": "sigmoid", "name": "s"}, {"op": "mul", "in": ["x", "s"], "name": "m"},
        {"op": "concat", "in": ["m", "x"], "axis": 1}, {"op": "softmax", "axis": 1, "name": "p"},
        {"op": "sub", "in": ["m", "row"]}, {"op": "reshape", "to": [8, 9]}, {"op": "layernorm"}]}})",
    R"({"model": "transformer_block", "batch": 2, "seq": 3, "kv_seq": 5, "hidden": 16, "heads": 4, "kv_heads": 2, "ffn": 12})",
};

constexpr std::string_view kElementwise[] = {
    "copy",  "neg",   "abs",  "relu", "sigmoid", "hardswish", "gelu", "silu",  "reciprocal", "log",
    "log10", "log1p", "log2", "exp",  "expm1",   "erf",       "erfc", "cos",   "sin",        "tan",
    "acos",  "asin",  "cosh", "sinh", "atan",    "tanh",      "sqrt", "rsqrt", "ceil",       "floor",
    "add",   "sub",   "mul",  "div",  "minimum", "maximum",   "pow"};

}  // namespace

std::vector<std::string> op_cases() {
  std::vector<std::string> cases(std::begin(kCases), std::end(kCases));
  for (const std::string_view op : kElementwise)
    cases.push_back(fmt::format(R"({{"op": "{}", "shape": [3, 25]}})", op));
  return cases;
}

Params case_params(std::string_view keys, std::string_view more) {
  const Json op_defaults = Json::parse(kOpDefaults);
  Json all = {{"dtype", "f32"}, {"pass", "forward"}, {"layout", "nhwc"}, {"learning_rate", 0.001}};
  for (const Json& layer : {op_defaults, Json::parse(keys), Json::parse(more)}) all.update(layer);
  if (all.contains("graph")) {
    for (Json& node : all["graph"]["nodes"]) node.insert(op_defaults.begin(), op_defaults.end());
  }
  return Params(std::move(all));
}

}  // namespace tbench::test
