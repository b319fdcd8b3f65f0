#include "backends/python/case_description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/user_code.hpp"
#include "graph/op.hpp"
#include "graph/window.hpp"

namespace tbench::python {
namespace {

/// The part of a graph that is no gradient, which a framework differentiates by itself.
struct ForwardPass {
  std::vector<TensorId> arguments;  ///< the first of the graph's sources
  std::vector<TensorId> results;
  size_t nodes = 0;  ///< the first of the graph's
};

ForwardPass forward_pass_of(const Graph& graph) {
  ForwardPass pass{graph.sources(), graph.outputs, graph.nodes.size()};
  if (graph.outputs.empty() || graph.pass == Pass::forward) return pass;
  if (graph.pass == Pass::train) {
    pass.results.resize(1);
    pass.nodes = graph.tensors[pass.results[0]].producer + 1;
  } else {
    pass.results.clear();
    pass.nodes = std::ranges::count(graph.nodes, false, &Node::timed);
  }
  // A pass adds its own sources after all tensors of the forward one.
  TensorId last = 0;
  for (const Node& node : std::span(graph.nodes).first(pass.nodes)) last = std::max(last, node.outputs.back());
  const auto forward_tensors = std::span(graph.tensors).first(last + 1);
  const auto later = std::ranges::upper_bound(pass.arguments, last);
  for (auto seed = later; graph.pass == Pass::backward && seed != pass.arguments.end(); ++seed) {
    const auto is_its_output = [&](const Tensor& y) { return y.name + ".grad" == graph.tensors[*seed].name; };
    pass.results.push_back(std::ranges::find_if(forward_tensors, is_its_output) - forward_tensors.begin());
  }
  pass.arguments.erase(later, pass.arguments.end());
  return pass;
}

Json describe_program(const Program& program) {
  Json instructions = Json::array();
  for (const Instruction& instruction : program.instructions) {
    const FunctionInfo& info = info_of(instruction.function);
    Json arguments = Json::array();
    for (int place = 0; place < info.arity; ++place) {
      const auto& [kind, index, constant] = *instruction.arguments()[place];
      // As text, since JSON has no infinity.
      arguments.push_back(kind == Argument::Kind::constant ? Json{{"constant", fmt::format("{}", constant)}}
                          : kind == Argument::Kind::input  ? Json{{"input", index}}
                                                           : Json{{"result", index}});
    }
    instructions.push_back({{"function", info.name}, {"arguments", std::move(arguments)}});
  }
  return {{"instructions", std::move(instructions)}, {"outputs", program.outputs}};
}

Json describe_window(const Window& window) {
  return {{"kernel", window.kernel},
          {"stride", window.stride},
          {"dilation", window.dilation},
          {"pad_before", window.pad_before},
          {"pad_after", window.pad_after},
          {"groups", window.groups},
          {"counts_padding", window.counts_padding}};
}

Json describe_node(const Graph& graph, const Node& node) {
  Json keys = node.params.json();
  // Python refuses a key that it does not know, unless that has its default.
  Json changed_keys = Json::array();
  if (node.op->is_public()) keys = Json::object();
  for (const Key& key : node.op->keys) {
    if (!node.params.has(key.name)) continue;
    const Json& value = keys[key.name] = node.params.json().at(key.name);
    if ((value.is_string() ? value.get<std::string>() : value.dump()) != key.default_value)
      changed_keys.push_back(key.name);
  }
  Json described{{"op", node.op->name},          {"name", node.name},     {"keys", std::move(keys)},
                 {"changed_keys", changed_keys}, {"inputs", node.inputs}, {"output", node.outputs[0]}};
  if (node.is_elementwise()) described["program"] = describe_program(node.program);
  if (node.op->spatial_axes > 0) described["window"] = describe_window(window_of(graph, node));
  return described;
}

/// The weight that a convolution reads, perhaps through a cast.
std::optional<TensorId> filter_of(const Graph& graph, const Node& node) {
  if (!node.is(OpKind::convolution, OpKind::convolution_backward_data)) return std::nullopt;
  const Tensor& given = graph.input(node, 1);
  const TensorId source = given.is_source() ? node.inputs[1] : graph.nodes[given.producer].inputs[0];
  return graph.tensors[source].role == Role::weight ? std::optional(source) : std::nullopt;
}

Json describe_graph(const Graph& graph, const ForwardPass& pass, const Params& params) {
  const std::vector<TensorId> sources = graph.sources();
  const auto place_of = [&](TensorId source) { return std::ranges::find(sources, source) - sources.begin(); };
  Json tensors = Json::array();
  for (const Tensor& tensor : graph.tensors)
    tensors.push_back({{"shape", tensor.shape}, {"dtype", name_of(tensor.dtype)}});

  std::vector<int64_t> updated;  // each weight, and after it its momentum
  for (const TensorId output : graph.outputs) {
    if (graph.tensors[output].overwrites != kNone) updated.push_back(place_of(graph.tensors[output].overwrites));
  }
  Json nodes = Json::array();
  std::vector<int64_t> filters;
  for (const Node& node : std::span(graph.nodes).first(pass.nodes)) {
    nodes.push_back(describe_node(graph, node));
    const std::optional<TensorId> filter = filter_of(graph, node);
    if (!filter || graph.layout != Layout::nhwc) continue;
    filters.push_back(place_of(*filter));
    if (const auto weight = std::ranges::find(updated, filters.back()); weight != updated.end())
      filters.push_back(*std::next(weight));
  }
  return {{"tensors", std::move(tensors)},
          {"nodes", std::move(nodes)},
          {"arguments", pass.arguments},
          {"results", pass.results},
          {"updated", updated},
          {"filters", filters},
          {"is_model", params.has("model")},
          {"learning_rate", params.json().value("learning_rate", 0.0)}};
}

/// What a function may name as keyword-only parameters.
Json keys_for_function(const CompileOptions& options) {
  Json keys = Json::object();
  if (options.params.has("op")) {
    const Op& op = *find_op(options.params.text("op"));
    for (const auto* some : {&op.shape_keys, &op.keys}) {
      for (const Key& key : *some) keys[key.name] = options.params.json().value(key.name, Json());
    }
  }
  keys["threads"] = options.threads;
  return keys;
}

Json names_of(const Graph& graph, const std::vector<TensorId>& tensors) {
  Json names = Json::array();
  for (const TensorId id : tensors) names.push_back(graph.tensors[id].name);
  return names;
}

}  // namespace

Json describe_case(const Graph& graph, const CompileOptions& options) {
  const Params& params = options.params;
  const std::optional<UserFunction> function = timed_function(params);
  const std::optional<UserFunction> reference = function_in(params, "reference");
  const ForwardPass pass = forward_pass_of(graph);
  const std::vector<TensorId> sources = graph.sources();
  std::vector<size_t> variables;
  for (size_t place = 0; place < pass.arguments.size(); ++place) {
    const Tensor& tensor = graph.tensors[sources[place]];
    if (is_float(tensor.dtype) && tensor.role != Role::constant) variables.push_back(place);
  }
  Json described{{"function", function ? function->name : options.impl},
                 {"reference", reference ? reference->name : ""},
                 {"is_users", function.has_value()},
                 {"pass", params.text("pass")},
                 {"keys", keys_for_function(options)},
                 {"inputs", names_of(graph, sources)},
                 {"outputs", names_of(graph, graph.outputs)},
                 {"seeds", graph.pass == Pass::backward ? sources.size() - pass.arguments.size() : 0},
                 {"variables", variables}};
  if (!function) described["graph"] = describe_graph(graph, pass, params);
  return described;
}

}  // namespace tbench::python
