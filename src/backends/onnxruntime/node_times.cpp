#include "backends/onnxruntime/node_times.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "onnx/graph_walk.hpp"

namespace tbench::onnxruntime {
namespace {

using onnx::is_one_of;

/// From [{"float": [1, 64]}, ...].
std::vector<Shape> shapes_in(const nlohmann::json& arguments, const char* key) {
  std::vector<Shape> shapes;
  for (const auto& typed : arguments.value(key, nlohmann::json::array())) {
    if (typed.is_object() && !typed.empty()) shapes.push_back(typed.front().get<Shape>());
  }
  return shapes;
}

/// Either factor may be transposed, and the second is often packed and not shown.
double product_flops(const Shape& a, const Shape& output, bool keeps_rows) {
  if (a.empty()) return 0;
  const double depth = keeps_rows || a.size() < 2 || output.size() < 2
                           ? a.back()
                           : 1.0 * a.back() * a[a.size() - 2] / output[output.size() - 2];
  return 2 * depth * element_count(output);
}

double attention_flops(const std::vector<Shape>& inputs, const Shape& output, bool projects) {
  if (inputs[0].size() != 3 || output.size() != 3) return 0;
  const double keys = !projects && inputs.size() > 1 && inputs[1].size() == 3 ? inputs[1][1] : inputs[0][1];
  return element_count(output) * (4 * keys + (projects ? 6 * inputs[0][2] : 0));
}

/// As tbench counts its own ops: two for a multiply-add, none for moving, and else one for each element. 0 if unknown.
double node_flops(const std::string& op, const std::vector<Shape>& inputs, const Shape& output, Shape filter) {
  if (inputs.empty() || element_count(output) == 0) return 0;
  if (op.find("MatMul") != std::string::npos || op.ends_with("Gemm"))
    return product_flops(inputs[0], output, op != "FusedMatMul" && !op.ends_with("Gemm"));
  if (op.ends_with("Conv") || op == "ConvInteger" || op == "ConvTranspose") {
    if (inputs.size() > 1 && inputs[1].size() == output.size()) filter = inputs[1];
    if (filter.empty()) return 0;
    return 2.0 * element_count(op == "ConvTranspose" ? inputs[0] : output) *
           element_count(std::span(filter).subspan(1));
  }
  if (is_one_of(op, "Attention QAttention MultiHeadAttention"))
    return attention_flops(inputs, output, op != "MultiHeadAttention" && (inputs.size() < 2 || inputs[1].size() < 3));
  if (op.starts_with("Reduce") || op.ends_with("Pool")) return element_count(inputs[0]);
  constexpr std::string_view kElementwise =
      "Add Sub Mul Div Pow Sqrt Reciprocal Neg Abs Exp Log Erf Tanh Sigmoid HardSigmoid Softplus Relu LeakyRelu PRelu "
      "Elu "
      "Clip Min Max Sum Gelu BiasGelu FastGelu QuickGelu Softmax LogSoftmax QuantizeLinear DequantizeLinear "
      "DynamicQuantizeLinear QLinearAdd QLinearMul";
  return is_one_of(op, kElementwise) || op.ends_with("Normalization") ? element_count(output) : 0;
}

/// The mean of the faster half, which shrugs off the first iteration and disturbances. The profiler's whole
/// microseconds would make a single value too coarse.
double undisturbed(std::vector<double> values) {
  std::ranges::sort(values);
  values.resize((values.size() + 1) / 2);
  return std::reduce(values.begin(), values.end()) / values.size();
}

}  // namespace

std::vector<NodeTime> node_times(std::string_view trace, const std::map<std::string, Shape>& filter_shapes) {
  constexpr std::string_view kSuffix = "_kernel_time";
  struct Runs {
    std::vector<double> microseconds;
    std::vector<double> flops;
  };
  std::vector<NodeTime> nodes;
  std::vector<Runs> runs;
  std::map<std::pair<std::string, std::string>, size_t> places;
  size_t iteration = 0;
  const nlohmann::json events = nlohmann::json::parse(trace, nullptr, /*allow_exceptions=*/false);
  if (!events.is_array()) throw Error("ONNX Runtime's profile is no valid JSON; look for a quote in a node's name");
  for (const auto& event : events) {
    std::string name = event.value("name", "");
    iteration += name == "model_run";
    if (!name.ends_with(kSuffix)) continue;
    name.resize(name.size() - kSuffix.size());
    const auto& arguments = event.at("args");
    const std::string op = arguments.value("op_name", "");
    if (is_one_of(op, "If Loop Scan")) continue;  // the nodes of their bodies are listed
    const auto [place, is_new] = places.try_emplace({name, op}, nodes.size());
    if (is_new) {
      const bool on_gpu = arguments.value("provider", "") == "CUDAExecutionProvider";
      nodes.push_back({name, op, (on_gpu ? "onnxruntime-cuda:" : "onnxruntime:") + op});
      runs.emplace_back();
    }
    Runs& own = runs[place->second];
    own.microseconds.resize(iteration + 1);
    own.flops.resize(iteration + 1);
    own.microseconds.back() += event.value("dur", 0.0);
    const std::vector<Shape> outputs = shapes_in(arguments, "output_type_shape");
    const auto filter = filter_shapes.find(name);
    if (outputs.empty()) continue;
    own.flops.back() += node_flops(op, shapes_in(arguments, "input_type_shape"), outputs[0],
                                   filter == filter_shapes.end() ? Shape() : filter->second);
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    nodes[index].microseconds = undisturbed(std::move(runs[index].microseconds));
    nodes[index].flops = undisturbed(std::move(runs[index].flops));
  }
  return nodes;
}

}  // namespace tbench::onnxruntime
