#include "support/op_cases.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/op.hpp"
#include "workloads/workload.hpp"

namespace tbench::test {
namespace {

/// Fills in what the suite would, except that `bias` is false unless it is written.
void add_defaults(Json& keys) {
  const Op* op = keys.contains("op") ? find_op(keys["op"].get<std::string>()) : nullptr;
  if (op == nullptr) return;
  for (const auto& table : {op->shape_keys, op->keys}) {
    for (const Key& key : table) {
      const std::string name(key.name);
      if (keys.contains(name) || (key.default_value.empty() && key.default_from.empty())) continue;
      const Json value = !key.default_from.empty()     ? keys.value(key.default_from, Json())
                         : key.type == KeyType::choice ? Json(key.default_value)
                                                       : Json::parse(name == "bias" ? "false" : key.default_value);
      const bool is_per_axis =
          key.type == KeyType::window || key.type == KeyType::margins || key.type == KeyType::padding;
      keys[name] = is_per_axis && value.is_number() ? Json(key.axes, value) : value;
    }
  }
}

constexpr std::string_view kCases[] = {
    R"({"op": "matmul", "m": 5, "n": 19, "k": 7, "batch": 1})",
    R"({"op": "matmul", "m": 3, "n": 4, "k": 17, "batch": 2, "transpose_a": true})",
    R"({"op": "matmul", "m": 9, "n": 2, "k": 5, "batch": 3, "transpose_b": true})",
    R"({"op": "matmul", "m": 1, "n": 6, "k": 3, "batch": 1, "transpose_a": true, "transpose_b": true})",
    R"({"op": "matmul", "m": 3, "n": 5, "k": 4, "batch_a": [2, 3], "batch_b": [1, 1]})",
    R"({"op": "matmul", "m": 4, "n": 3, "k": 6, "batch_a": [2, 1, 2], "batch_b": [3, 2], "transpose_a": true})",
    R"({"op": "matmul", "m": 2, "n": 7, "k": 3, "batch_b": [4], "transpose_b": true})",
    R"({"op": "linear", "shape": [2, 3, 11], "features": 5, "bias": true})",
    R"({"op": "linear", "shape": [8], "features": 17})",
    R"({"op": "conv2d", "shape": [2, 3, 9, 7], "filters": 5, "kernel": [3, 3], "padding": [1, 1], "bias": true})",
    R"({"op": "conv2d", "shape": [1, 4, 8, 10], "filters": 6, "kernel": [2, 3], "stride": [2, 3], "padding": "same", "groups": 2})",
    R"({"op": "conv2d", "shape": [2, 8, 9, 9], "filters": 8, "kernel": [3, 3], "dilation": [2, 1], "padding": [2, 0], "groups": 8})",
    R"({"op": "conv2d", "shape": [1, 16, 6, 6], "filters": 8, "kernel": [1, 1], "stride": [2, 2], "padding": "valid"})",
    R"({"op": "conv2d", "shape": [1, 3, 7, 6], "filters": 4, "kernel": [3, 2], "stride": [2, 1], "padding": [0, 2], "padding_after": [3, 0]})",
    R"({"op": "conv1d", "shape": [2, 6, 17], "filters": 4, "kernel": [5], "stride": [2], "padding": [3], "dilation": [2], "groups": 2, "bias": true})",
    R"({"op": "conv3d", "shape": [2, 3, 5, 6, 7], "filters": 8, "kernel": [2, 3, 3], "stride": [1, 2, 3], "padding": "same", "bias": true})",
    R"({"op": "conv_transpose1d", "shape": [2, 4, 9], "filters": 6, "kernel": [2], "stride": [3], "padding": "same", "groups": 2})",
    R"({"op": "conv_transpose2d", "shape": [2, 5, 4, 6], "filters": 3, "kernel": [3, 4], "stride": [2, 2], "padding": [1, 1], "output_padding": [1, 0], "bias": true})",
    R"({"op": "conv_transpose3d", "shape": [1, 8, 3, 4, 3], "filters": 2, "kernel": [2, 3, 2], "stride": [2, 1, 2], "dilation": [1, 2, 1], "padding": [0, 2, 1], "padding_after": [0, 1, 0]})",
    R"({"op": "maxpool2d", "shape": [2, 3, 9, 8], "kernel": [3, 3], "stride": [2, 2], "padding": [1, 1]})",
    R"({"op": "maxpool2d", "shape": [1, 9, 7, 7], "kernel": [2, 3], "stride": [2, 3], "padding": "same"})",
    R"({"op": "maxpool2d", "shape": [2, 4, 9, 10], "kernel": [2, 3], "stride": [2, 2], "dilation": [2, 1], "padding": [1, 0], "ceil_mode": true})",
    R"({"op": "maxpool1d", "shape": [3, 5, 14], "kernel": [4], "stride": [3], "padding": [0], "padding_after": [2]})",
    R"({"op": "maxpool3d", "shape": [1, 6, 5, 7, 6], "kernel": [2, 3, 3], "stride": [2, 2, 2], "padding": [0, 1, 1], "ceil_mode": true})",
    R"({"op": "avgpool2d", "shape": [2, 3, 9, 8], "kernel": [3, 3], "stride": [2, 1], "padding": [1, 1]})",
    R"({"op": "avgpool2d", "shape": [1, 5, 7, 6], "kernel": [2, 3], "stride": [2, 2], "padding": "same"})",
    R"({"op": "avgpool2d", "shape": [2, 3, 8, 6], "kernel": [3, 3], "stride": [2, 2], "padding": [1, 0], "ceil_mode": true})",
    R"({"op": "avgpool1d", "shape": [2, 7, 15], "kernel": [3], "stride": [2], "padding": [2], "dilation": [2], "count_include_pad": false})",
    R"({"op": "avgpool3d", "shape": [2, 3, 5, 4, 7], "kernel": [2, 2, 3], "ceil_mode": true})",
    R"({"op": "global_avgpool", "shape": [2, 3, 2, 3, 4]})",
    R"({"op": "global_avgpool", "shape": [2, 11, 3, 5]})",
    R"({"op": "batchnorm", "shape": [3, 5, 4, 3]})",
    R"({"op": "batchnorm", "shape": [7, 19]})",
    R"({"op": "batchnorm", "shape": [2, 3, 21]})",
    R"({"op": "groupnorm", "shape": [2, 12, 3, 5], "groups": 3})",
    R"({"op": "groupnorm", "shape": [3, 4, 19], "groups": 4})",
    R"({"op": "groupnorm", "shape": [5, 14], "groups": 2})",
    R"({"op": "layernorm", "shape": [2, 3, 37]})",
    R"({"op": "rmsnorm", "shape": [5, 41]})",
    R"({"op": "softmax", "shape": [3, 43]})",
    R"({"op": "softmax", "shape": [2, 5, 7], "axis": 1})",
    R"({"op": "cross_entropy", "shape": [6, 13]})",
    R"({"op": "cross_entropy", "shape": [2, 5, 3, 3], "axis": 1})",
    R"({"op": "attention", "batch": 2, "heads": 2, "kv_heads": 2, "seq": 5, "kv_seq": 7, "head_dim": 6})",
    R"({"op": "attention", "batch": 1, "heads": 4, "kv_heads": 2, "seq": 3, "kv_seq": 9, "head_dim": 8, "causal": true})",
    R"({"op": "attention", "batch": 2, "heads": 2, "seq": 6, "kv_seq": 3, "head_dim": 8, "mask": "bool", "mask_shape": [2, 1, 6, 3]})",
    R"({"op": "attention", "batch": 2, "heads": 4, "kv_heads": 2, "seq": 4, "kv_seq": 19, "head_dim": 8, "mask": "bias", "mask_shape": [4, 4, 19], "causal": true, "scale": 0.25})",
    R"({"op": "embedding", "shape": [3, 7], "vocabulary": 11, "features": 19})",
    R"({"op": "rope", "shape": [2, 3, 5, 38], "offset": 7})",
    R"({"op": "rope", "shape": [2, 4, 40], "interleaved": true, "theta": 100})",
    R"({"op": "sum", "shape": [3, 5, 7]})",
    R"({"op": "sum", "shape": [4, 3, 2, 9], "axes": [0, 2]})",
    R"({"op": "mean", "shape": [3, 1, 5, 11], "axes": [0, -1]})",
    R"({"op": "amax", "shape": [6, 21], "axes": [0]})",
    R"({"op": "amax", "shape": [3, 37], "axes": [1]})",
    R"({"op": "reshape", "shape": [2, 3, 4], "to": [4, -1]})",
    R"({"op": "permute", "shape": [2, 3, 4, 5], "axes": [2, 0, 3, 1]})",
    R"({"op": "concat", "shape": [2, 3, 5], "axis": 1, "inputs": 3})",
    R"({"op": "slice", "shape": [3, 9, 4], "axis": 1, "start": 2, "end": -1})",
    R"({"op": "slice", "shape": [5, 23], "axis": -1, "start": -20, "step": 3})",
    R"({"op": "pad", "shape": [2, 3, 5, 6], "before": [1, -2], "after": [2, 3], "value": 1.5})",
    R"({"op": "pad", "shape": [3, 5, 4], "before": [2, 3], "after": [4, 0], "mode": "reflect"})",
    R"({"op": "pad", "shape": [4, 3, 5], "before": [2], "after": [3], "mode": "replicate"})",
    R"({"op": "interpolate", "shape": [2, 9, 4, 5], "scale": 2.5})",
    R"({"op": "interpolate", "shape": [2, 11, 5, 9], "size": [8, 4], "mode": "linear"})",
    R"({"op": "interpolate", "shape": [1, 3, 3, 4, 5], "size": [5, 4, 9], "mode": "linear", "align_corners": true})",
    R"({"op": "interpolate", "shape": [1, 2, 6, 5], "size": [9, 11], "mode": "cubic"})",
    R"({"op": "clamp", "shape": [3, 25], "min": -1, "max": 2.5})",
    R"({"op": "clamp", "shape": [3, 25], "max": 1})",
    R"({"op": "cast", "shape": [3, 25], "to": "f32"})",
    R"x({"expr": "sigmoid(f) * c + sigmoid(i) * tanh(g)", "shape": [3, 23]})x",
    R"x({"expr": "0.5 * x * (1 + tanh(0.8 * (x + 0.04 * pow(x, 3)))) - 2 / log(y + 2)", "shape": [2, 3, 3, 4]})x",
    R"x({"expr": "where(x > bias, x * scale, clamp(x, -1, bias))", "shape": [2, 5, 3, 7], "inputs": {"scale": [5, 1, 1], "bias": [7]}})x",
    R"({"expr": "where(mask, row * column, 0.5) + pixels / 255", "inputs": {"row": [70], "column": [5, 1], "mask": {"shape": [5, 1], "dtype": "bool"}, "pixels": {"shape": [5, 70], "dtype": "u8"}}})",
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
    // Tokens, a mask that is made from integers, an expression as a node, and a weight that two nodes share.
    R"x({"graph": {"inputs": {"ids": {"shape": [2, 5], "dtype": "i64"}, "lengths": {"shape": [2, 1, 1, 5], "dtype": "i32"}}, "nodes": [
        {"op": "embedding", "vocabulary": 13, "features": 8, "name": "e"}, {"op": "reshape", "to": [2, 1, 5, 8], "name": "v"},
        {"op": "rope", "name": "q"}, {"expr": "lengths + 1 > 20", "name": "seen"}, {"op": "attention", "in": ["q", "q", "v", "seen"], "name": "a"},
        {"expr": "mish(a) * 2 + v"}, {"op": "reshape", "to": [10, 8], "name": "h"}, {"op": "linear", "features": 13, "in": ["h", "e.weight"]}]}})x",
    // A volume through a small U-Net.
    R"({"graph": {"inputs": {"x": [2, 8, 4, 4, 4]}, "nodes": [
        {"op": "conv3d", "filters": 8, "kernel": [3, 3, 3], "padding": [1, 1, 1]}, {"op": "batchnorm"}, {"op": "relu6", "name": "skip"},
        {"op": "maxpool3d", "kernel": [2, 2, 2]}, {"op": "conv_transpose3d", "filters": 8, "kernel": [2, 2, 2], "stride": [2, 2, 2]},
        {"op": "groupnorm", "groups": 2}, {"op": "leaky_relu", "name": "up"}, {"op": "concat", "in": ["up", "skip"], "axis": 1},
        {"op": "slice", "axis": 2, "start": 1}, {"op": "pad", "after": [1, 0, 0], "mode": "replicate"}, {"op": "interpolate", "size": [3, 5, 4]}]}})",
    R"({"model": "transformer_block", "batch": 2, "seq": 3, "kv_seq": 5, "hidden": 16, "heads": 4, "kv_heads": 2, "ffn": 12})",
};

constexpr std::string_view kElementwise[] = {
    "copy",        "neg",        "abs",  "relu",     "sigmoid", "hardswish", "gelu", "silu",  "reciprocal", "log",
    "log10",       "log1p",      "log2", "exp",      "expm1",   "erf",       "erfc", "cos",   "sin",        "tan",
    "acos",        "asin",       "cosh", "sinh",     "atan",    "tanh",      "sqrt", "rsqrt", "ceil",       "floor",
    "add",         "sub",        "mul",  "div",      "minimum", "maximum",   "pow",  "where", "trunc",      "relu6",
    "hardsigmoid", "leaky_relu", "elu",  "softplus", "mish",    "gelu_tanh"};

constexpr std::string_view kExactCases[] = {
    R"x({"expr": "where(x >= y, abs(x - y) * 16777217 + 1, -minimum(x, y))", "shape": [3, 111], "dtype": "i64"})x",
    R"x({"expr": "clamp(relu(x) * 9000001 + row, -5, 2000000000) != maximum(row, 3)", "shape": [7, 41], "inputs": {"row": [41]}, "dtype": "i32"})x",
    R"({"expr": "x * 3 - y", "shape": [2, 3, 5, 9], "dtype": "u8"})",
    R"({"expr": "x * 300 - y", "shape": [2, 3, 5, 9], "dtype": "i16"})",
    R"({"expr": "x * y", "inputs": {"x": {"shape": [90], "dtype": "i8"}, "y": {"shape": [90], "dtype": "u16"}}})",
    R"({"op": "cast", "shape": [5, 31], "to": "f32", "dtype": "u32"})",
    // As half floats, some of these would be signalling NaNs.
    R"({"graph": {"inputs": {"x": [20, 3, 40]}, "nodes": [{"expr": "x + 31745"}, {"op": "permute", "axes": [2, 0, 1]},
        {"op": "slice", "axis": 1, "start": 1}]}, "dtype": "u16"})",
    R"x({"expr": "logical_or(logical_and(x, y), logical_not(x))", "shape": [300], "dtype": "bool"})x",
    R"({"op": "cast", "shape": [5, 31], "to": "i64"})",
    R"({"op": "cast", "shape": [5, 31], "to": "i32"})",
    R"({"op": "cast", "shape": [5, 31], "to": "bool", "dtype": "i64"})",
    R"({"op": "cast", "shape": [5, 31], "to": "u8", "dtype": "i32"})",
    // Integers past 2^24 through every op that moves them.
    R"({"graph": {"inputs": {"x": [2, 3, 4]}, "nodes": [
        {"expr": "x * 16777217 + 1", "name": "big"}, {"op": "concat", "in": ["big", "x"], "axis": 1}, {"op": "permute", "axes": [2, 0, 1]},
        {"op": "slice", "axis": 2, "start": 1}, {"op": "pad", "before": [1, 2], "value": 16777217}, {"op": "slice", "axis": 0, "step": 2},
        {"op": "reshape", "to": [-1]}]}, "dtype": "i64"})",
};

}  // namespace

std::vector<std::string> op_cases() {
  std::vector<std::string> cases(std::begin(kCases), std::end(kCases));
  for (const std::string_view op : kElementwise)
    cases.push_back(fmt::format(R"({{"op": "{}", "shape": [3, 25]}})", op));
  return cases;
}

std::vector<std::string> exact_cases() {
  std::vector<std::string> cases(std::begin(kExactCases), std::end(kExactCases));
  for (const char* op : {"gt", "ge", "lt", "le", "eq", "ne", "logical_and", "logical_or", "logical_not"})
    cases.push_back(fmt::format(R"({{"op": "{}", "shape": [3, 25]}})", op));
  return cases;
}

bool has_gradient(std::string_view keys) {
  try {
    build_workload(case_params(keys, R"({"pass": "backward"})"));
    return true;
  } catch (const KeyError& error) {
    if (error.key != "pass") throw;
    return false;
  }
}

Params case_params(std::string_view keys, std::string_view more) {
  Json all = {{"dtype", "f32"}, {"pass", "forward"}, {"layout", "nhwc"}, {"learning_rate", 0.001}};
  for (const Json& layer : {Json::parse(keys), Json::parse(more)}) all.update(layer);
  add_defaults(all);
  if (all.contains("graph")) {
    for (Json& node : all["graph"]["nodes"]) add_defaults(node);
  }
  return Params(std::move(all));
}

}  // namespace tbench::test
