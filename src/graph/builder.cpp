#include "graph/builder.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/op.hpp"

namespace tbench {
namespace {

Shape with_rank(Shape shape, size_t rank) {
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return shape;
}

/// Repeats the two inputs to one shape, by NumPy's rule.
void broadcast_together(Graph& graph, const std::string& name, std::vector<TensorId>& inputs) {
  const Shape a = graph.tensors[inputs[0]].shape;
  const Shape b = graph.tensors[inputs[1]].shape;
  const size_t rank = std::max(a.size(), b.size());
  const Shape from[] = {with_rank(a, rank), with_rank(b, rank)};
  Shape to(rank);
  for (size_t axis = 0; axis < rank; ++axis) {
    to[axis] = std::max(from[0][axis], from[1][axis]);
    if (from[0][axis] != from[1][axis] && std::min(from[0][axis], from[1][axis]) != 1) {
      throw KeyError("in", "the inputs' shapes {} and {} differ and do not broadcast", shape_text(a), shape_text(b));
    }
  }
  for (const int side : {0, 1}) {
    if (graph.tensors[inputs[side]].shape == to) continue;
    const Params params(Json{{"from", from[side]}, {"to", to}, {"scale", 1}});
    inputs[side] = apply(graph, fmt::format("{}.broadcast{}", name, side), "broadcast", {inputs[side]}, params);
  }
}

/// The 4-D tensors of `node` that are activations or their gradients.
std::vector<TensorId> image_candidates(const Graph& graph, const Node& node) {
  std::vector<TensorId> found = node.inputs;
  if (node.is("conv2d") || node.is("conv2d_backward_data")) found.resize(1);
  if (!node.is("conv2d_backward_weights")) found.insert(found.end(), node.outputs.begin(), node.outputs.end());
  std::erase_if(found, [&](TensorId id) { return graph.tensors[id].shape.size() != 4; });
  return found;
}

}  // namespace

TensorId add_source(Graph& graph, Tensor tensor) {
  tensor.elements();  // refuses a size that overflows
  graph.tensors.push_back(std::move(tensor));
  return graph.tensors.size() - 1;
}

TensorId add_input(Graph& graph, std::string name, Shape shape) {
  return add_source(graph,
                    {.name = std::move(name), .shape = std::move(shape), .dtype = graph.dtype, .role = Role::input});
}

std::vector<TensorId> add_node(Graph& graph, Node node) {
  if (node.op->own_inputs) {
    for (Tensor& own : node.op->own_inputs(graph, node)) {
      own.name = node.name + "." + own.name;
      node.inputs.push_back(add_source(graph, std::move(own)));
    }
  }
  for (Tensor& output : node.op->outputs(graph, node)) {
    output.name = output.name.empty() ? node.name : node.name + "." + output.name;
    output.producer = graph.nodes.size();
    node.outputs.push_back(add_source(graph, std::move(output)));
  }
  graph.nodes.push_back(std::move(node));
  return graph.nodes.back().outputs;
}

TensorId apply(Graph& graph, const std::string& name, std::string_view op_name, std::vector<TensorId> inputs,
               const Params& params) {
  if (op_name == "batchnorm" && graph.pass != Pass::forward) op_name = "batchnorm_training";
  const Op* op = find_op(op_name);
  if (op == nullptr) throw KeyError("op", "there is no op '{}'; `tbench ops` lists them", op_name);
  if (op->variadic ? inputs.size() < op->activations : inputs.size() != op->activations) {
    throw KeyError("in", "{} takes {}{} input{}, not {}; name them with `in`", op->name,
                   op->variadic ? "at least " : "", op->activations, op->activations == 1 ? "" : "s", inputs.size());
  }
  const auto function = find_function(op_name);
  if (!function) return add_node(graph, {.name = name, .op = op, .params = params, .inputs = std::move(inputs)})[0];
  if (inputs.size() == 2) broadcast_together(graph, name, inputs);
  return add_node(graph, program_node(name, op_name, program_of(*function), inputs))[0];
}

Node program_node(std::string name, std::string_view op_name, Program program,
                  const std::vector<TensorId>& candidates) {
  Node node{.name = std::move(name), .op = find_op(op_name)};
  for (Instruction& instruction : program.instructions) {
    for (Argument* argument : {&instruction.a, &instruction.b}) {
      if (argument->kind != Argument::Kind::input) continue;
      const TensorId tensor = candidates.at(argument->index);
      argument->index = std::ranges::find(node.inputs, tensor) - node.inputs.begin();
      if (argument->index == node.inputs.size()) node.inputs.push_back(tensor);
    }
  }
  program.inputs = node.inputs.size();
  node.program = std::move(program);
  return node;
}

void mark_outputs(Graph& graph) {
  const auto readers = graph.readers();
  for (const Node& node : graph.nodes) {
    if (readers[node.outputs[0]].empty()) graph.outputs.push_back(node.outputs[0]);
  }
}

void mark_images(Graph& graph) {
  const auto readers = graph.readers();
  std::vector<NodeId> pending(graph.nodes.size());
  for (NodeId id = 0; id < pending.size(); ++id) pending[id] = id;
  while (!pending.empty()) {
    const Node& node = graph.nodes[pending.back()];
    pending.pop_back();
    const bool passes_on = node.is_elementwise() || node.is("concat") || node.is("slice") || node.is("broadcast");
    if (!node.op->on_images && !passes_on) continue;
    const std::vector<TensorId> joined = image_candidates(graph, node);
    if (passes_on && std::ranges::none_of(joined, [&](TensorId id) { return graph.tensors[id].image; })) continue;
    for (const TensorId id : joined) {
      Tensor& tensor = graph.tensors[id];
      if (std::exchange(tensor.image, true)) continue;
      pending.insert(pending.end(), readers[id].begin(), readers[id].end());
      if (tensor.producer != kNone) pending.push_back(tensor.producer);
    }
  }
}

}  // namespace tbench
