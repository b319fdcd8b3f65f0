// Elementwise nodes, alone or around another op, and the ops that only move elements.
#include <algorithm>

#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

std::string name_of(const Argument& argument) {
  if (argument.kind == Argument::Kind::constant) return literal(argument.constant);
  return fmt::format("{}{}", argument.kind == Argument::Kind::input ? "in" : "t", argument.index);
}

std::string expression_of(const Instruction& instruction) {
  const FunctionInfo& function = info_of(instruction.function);
  if (function.arity == 1) return fmt::format("{}f({})", function.name, name_of(instruction.a));
  return fmt::format("{}f({}, {})", function.name, name_of(instruction.a), name_of(instruction.b));
}

/// Lets the output be a view of the input, if `suits` holds for all its readers.
bool rename(Lowering& lowering, const Node& node, const View& view, bool (*suits)(const Node& reader)) {
  const Graph& graph = lowering.graph;
  const TensorId output = node.outputs[0];
  const auto is_suited = [&](NodeId reader) { return suits(graph.nodes[reader]); };
  const bool may_be_updated = graph.input(node, 0).role == Role::weight;
  if (!lowering.options.fuse || graph.is_output(output) || may_be_updated) return false;
  if (!std::ranges::all_of(lowering.readers[output], is_suited)) return false;
  lowering.schedule.views[output] = view;
  return true;
}

}  // namespace

Names add_elementwise(Lowering& lowering, const Task& task, const Group& nodes, Computation& computation, Names names) {
  if (nodes.empty()) return names;
  const Border border = border_of(lowering.graph, lowering.readers, nodes);
  const Program program = fused_program(lowering.graph, nodes, border);
  std::vector<Formula>& formulas = computation.sweeps.back().elements;
  for (int index = 0; index < program.inputs; ++index) {
    const std::string name = name_of(Argument::input(index));
    if (const auto known = names.find(border.inputs[index]); known != names.end()) {
      formulas.push_back({name, known->second});
    } else {
      computation.inputs.push_back({name, lowering.view(border.inputs[index])});
    }
  }
  const size_t first = formulas.size();
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    formulas.push_back({name_of(Argument::result(index)), expression_of(program.instructions[index])});
  }
  for (size_t index = 0; index < border.outputs.size(); ++index) {
    const TensorId output = border.outputs[index];
    Formula& formula = formulas[first + program.outputs[index]];
    if (std::ranges::count(task.border.outputs, output) > 0) formula.store = lowering.view(output);
    names[output] = formula.name;
  }
  return names;
}

bool generate_elementwise(Lowering& lowering, const Task& task) {
  const Shape& shape = lowering.graph.output(lowering.main(task)).shape;
  Computation computation{"elementwise", shape, shape, {}, {{}}, true};
  add_elementwise(lowering, task, task.nodes, computation, {});
  lowering.compute(computation);
  return true;
}

Epilogue epilogue_of(const Graph& graph, const Task& task) {
  Epilogue epilogue;
  for (const NodeId id : task.nodes) {
    const Node& node = graph.nodes[id];
    if (node.is_elementwise() && node.inputs.size() == 2) {
      epilogue.addend = node.inputs[node.inputs[0] == epilogue.output ? 1 : 0];
    } else if (node.is_elementwise()) {
      epilogue.activation = node.program.instructions[0].function;
    }
    epilogue.output = node.outputs[0];
  }
  return epilogue;
}

void finish_apart(Lowering& lowering, const View& x, const std::vector<View>& addends,
                  std::optional<Function> activation, const View& y) {
  Computation computation{"elementwise", y.shape, y.shape, {{"x", x}}};
  std::string sum = "x";
  for (const View& addend : addends) {
    computation.inputs.push_back({fmt::format("addend{}", computation.inputs.size()), addend});
    sum += " + " + computation.inputs.back().name;
  }
  const std::string value = fmt::format("{}f({})", info_of(activation.value_or(Function::copy)).name, sum);
  computation.sweeps = {{.elements = {{"y", value, y}}}};
  lowering.compute(computation);
}

bool generate_reshape(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = lowering.input(node, 0);
  const View y = lowering.output(node);
  const std::optional<View> x_as_y = reshaped(x, y.shape);
  if (x_as_y && has_strides(*x_as_y, y.strides) && rename(lowering, node, *x_as_y, [](const Node&) { return true; })) {
    return true;
  }
  if (x_as_y) {
    lowering.copy(*x_as_y, y);
  } else {
    lowering.copy(x, lowering.row_major_output(y, x.shape));
  }
  return true;
}

bool generate_permute(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const View x = permuted(lowering.input(node, 0), permutation_of(lowering.graph, node));
  const auto takes_strides = [](const Node& reader) {
    return reader.op->name.starts_with("attention") || reader.is("reshape") || reader.is("concat");
  };
  if (x.strides.back() != 1 || !rename(lowering, node, x, takes_strides)) lowering.copy(x, lowering.output(node));
  return true;
}

bool generate_broadcast(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const Shape& shape = lowering.graph.output(node).shape;
  // Only axes of size 1 are added, which any strides allow.
  const View x = expanded(reshaped(lowering.input(node, 0), node.params.integers("from")).value(), shape);
  const double scale = node.params.number("scale");
  if (scale == 1 && rename(lowering, node, x, [](const Node& reader) { return reader.is_elementwise(); })) return true;
  lowering.compute(
      {"broadcast", shape, shape, {{"x", x}}, {{.elements = {{"y", "x * " + literal(scale), lowering.output(node)}}}}});
  return true;
}

bool generate_concat(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const int64_t axis = axis_of(lowering.graph, node);
  int64_t start = 0;
  for (const TensorId input : node.inputs) {
    const View x = lowering.view(input);
    lowering.copy(x, sliced(lowering.output(node), axis, start, x.shape[axis]));
    start += x.shape[axis];
  }
  return true;
}

bool generate_slice(Lowering& lowering, const Task& task) {
  const Node& node = lowering.main(task);
  const int64_t axis = axis_of(lowering.graph, node);
  const View y = lowering.output(node);
  lowering.copy(sliced(lowering.input(node, 0), axis, node.params.integer("start"), y.shape[axis]), y);
  return true;
}

}  // namespace tbench::cuda
