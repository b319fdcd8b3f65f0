#include "graph/builder.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/eight_bit_product.hpp"
#include "graph/op.hpp"
#include "graph/promotion.hpp"

namespace tbench {
namespace {

void require_dtypes(const Graph& graph, const Node& node) {
  for (size_t index = 0; index < node.inputs.size(); ++index) {
    const Tensor& input = graph.input(node, index);
    if (is_eight_bit(input.dtype) && node.is(OpKind::eight_bit_product, OpKind::maxpool, OpKind::reshape)) continue;
    if (input.dtype == DType::f8 && node.op->name != "cast")
      throw KeyError("dtype", "{} has no form in fp8, which is for products, convolutions and the ResNets",
                     node.op->name);
    if (is_float(input.dtype) || (node.op->takes_integers && node.op->takes_integers(index))) continue;
    throw KeyError(input.dtype == graph.dtype ? "dtype" : "in", "{} needs floating-point numbers, and '{}' is {}",
                   node.op->name, input.name, name_of(input.dtype));
  }
}

/// Repeats the tensors that `instruction` reads to one shape.
void broadcast_together(Graph& graph, const std::string& name, Instruction& instruction,
                        std::vector<TensorId>& tensors) {
  Shape to;
  for (const Argument* argument : instruction.arguments()) {
    if (argument->kind != Argument::Kind::input) continue;
    const Shape& shape = graph.tensors[tensors[argument->index]].shape;
    const std::optional<Shape> both = broadcast_shape(to, shape);
    if (!both)
      throw KeyError("in", "the inputs' shapes {} and {} differ and do not broadcast", shape_text(to),
                     shape_text(shape));
    to = *both;
  }
  for (int side = 0; side < 3; ++side) {
    const Argument& argument = *instruction.arguments()[side];
    if (argument.kind != Argument::Kind::input) continue;
    TensorId& tensor = tensors[argument.index];
    const Shape from = graph.tensors[tensor].shape;
    if (from != to)
      tensor = add_broadcast(graph, fmt::format("{}.broadcast{}", name, side), tensor, with_rank(from, to.size()), to);
  }
}

/// The tensors of `node` that are activations or their gradients, and could be images.
std::vector<TensorId> image_candidates(const Graph& graph, const Node& node) {
  std::vector<TensorId> found = node.inputs;
  if (node.is(OpKind::convolution, OpKind::convolution_backward_data)) found.resize(1);
  if (node.is(OpKind::eight_bit_product)) found.erase(found.begin() + 1);
  if (!node.is(OpKind::convolution_backward_weights))
    found.insert(found.end(), node.outputs.begin(), node.outputs.end());
  const size_t rank = node.is(OpKind::broadcast) ? graph.output(node).shape.size() : graph.input(node, 0).shape.size();
  std::erase_if(found, [&](TensorId id) { return graph.tensors[id].shape.size() != rank || rank < 3 || rank > 5; });
  return found;
}

}  // namespace

TensorId add_source(Graph& graph, Tensor tensor) {
  tensor.elements();  // refuses a size that overflows
  graph.tensors.push_back(std::move(tensor));
  return graph.tensors.size() - 1;
}

TensorId add_input(Graph& graph, std::string name, Shape shape, std::optional<DType> dtype) {
  Tensor input{std::move(name), std::move(shape), dtype.value_or(graph.dtype), Role::input};
  const DTypeTraits& traits = traits_of(input.dtype);
  if (!is_float(input.dtype)) input.fill = {std::max(traits.lowest, -100.0), std::min(traits.largest, 255.0)};
  return add_source(graph, std::move(input));
}

std::vector<TensorId> add_node(Graph& graph, Node node) {
  require_dtypes(graph, node);
  for (Tensor& output : node.op->outputs(graph, node)) {
    output.name = output.name.empty() ? node.name : node.name + "." + output.name;
    output.producer = graph.nodes.size();
    node.outputs.push_back(add_source(graph, std::move(output)));
  }
  node.program.on_integers = node.is_elementwise() && computes_on_integers(graph, node);
  graph.nodes.push_back(std::move(node));
  return graph.nodes.back().outputs;
}

Node program_node(std::string name, std::string_view op_name, Program program,
                  const std::vector<TensorId>& candidates) {
  Node node{.name = std::move(name), .op = find_op(op_name)};
  for (Instruction& instruction : program.instructions) {
    for (Argument* argument : instruction.arguments()) {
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

TensorId add_function(Graph& graph, const std::string& name, Instruction instruction,
                      std::vector<TensorId> candidates) {
  if (instruction.function == Function::where && instruction.a.kind == Argument::Kind::input) {
    const TensorId condition = candidates[instruction.a.index];
    if (graph.tensors[condition].dtype != DType::boolean) {
      instruction.a.index = candidates.size();
      candidates.push_back(add_cast(graph, name + ".condition", condition, DType::boolean));
    }
  }
  broadcast_together(graph, name, instruction, candidates);
  return add_node(graph,
                  program_node(name, info_of(instruction.function).name, {0, {instruction}, {0}}, candidates))[0];
}

TensorId add_cast(Graph& graph, const std::string& name, TensorId x, DType to) {
  const bool cuts = is_integer(to) && is_float(graph.tensors[x].dtype);
  const Function function = to == DType::boolean ? Function::ne : (cuts ? Function::trunc : Function::copy);
  Node node = program_node(name, "cast", {1, {{function, Argument::input(0)}}, {0}}, {x});
  node.params = Params(Json{{"to", name_of(to)}});
  return add_node(graph, std::move(node))[0];
}

TensorId add_broadcast(Graph& graph, const std::string& name, TensorId x, const Shape& from, const Shape& to) {
  const Params params(Json{{"from", from}, {"to", to}, {"scale", 1}});
  return add_node(graph, {.name = name, .op = find_op("broadcast"), .params = params, .inputs = {x}})[0];
}

void mark_scaffolding(Graph& graph, size_t first) {
  for (Node& node : std::span(graph.nodes).subspan(first)) node.is_scaffolding = true;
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
    if (node.op->images == Images::none) continue;
    const std::vector<TensorId> joined = image_candidates(graph, node);
    const auto is_image = [&](TensorId id) {
      return graph.tensors[id].image || node.op->images == Images::always ||
             (node.op->images == Images::if_4d && graph.tensors[id].shape.size() == 4);
    };
    if (std::ranges::none_of(joined, is_image)) continue;
    for (const TensorId id : joined) {
      Tensor& tensor = graph.tensors[id];
      if (std::exchange(tensor.image, true)) continue;
      pending.insert(pending.end(), readers[id].begin(), readers[id].end());
      if (tensor.producer != kNone) pending.push_back(tensor.producer);
    }
  }
}

}  // namespace tbench
