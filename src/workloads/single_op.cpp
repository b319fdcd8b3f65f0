// Cases of the kinds `op` and `expr`.
#include <algorithm>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/formula.hpp"
#include "graph/op.hpp"
#include "workloads/forward.hpp"

namespace tbench {
namespace {

TensorId add_elementwise_input(Graph& graph, std::string name, const Shape& shape) {
  const TensorId input = add_input(graph, std::move(name), shape);
  graph.tensors[input].image = shape.size() == 4;
  return input;
}

}  // namespace

void build_op(Graph& graph, const Params& params) {
  const std::string name = params.text("op");
  const Op* op = find_op(name);
  if (op == nullptr || !op->is_public()) throw KeyError("op", "there is no op '{}'; `tbench ops` lists them", name);
  std::vector<TensorId> inputs;
  if (op->case_inputs) {
    for (const Tensor& input : op->case_inputs(params)) {
      inputs.push_back(add_input(graph, input.name, input.shape));
      graph.tensors.back().fill = input.fill;
    }
  } else {
    const Shape shape = params.integers("shape");
    for (int index = 0; index < op->activations; ++index) {
      const char* input = index == 0 ? "x" : "y";
      inputs.push_back(find_function(name) ? add_elementwise_input(graph, input, shape)
                                           : add_input(graph, input, shape));
    }
  }
  apply(graph, name, name, inputs, params);
  // With one node, `data` can call its tensors `weight` or `labels`, as the interface does.
  for (Tensor& tensor : graph.tensors) {
    if (tensor.is_source() && tensor.name.starts_with(name + ".")) tensor.name.erase(0, name.size() + 1);
  }
}

void build_expression(Graph& graph, const Params& params) {
  const Formula formula = parse_formula(params.text("expr"));
  std::vector<TensorId> values;  // the inputs, then each instruction's result
  values.reserve(formula.inputs.size() + formula.program.instructions.size());
  const Shape shape = params.integers("shape");
  for (const std::string& name : formula.inputs) values.push_back(add_elementwise_input(graph, name, shape));
  for (Instruction instruction : formula.program.instructions) {
    for (Argument* argument : {&instruction.a, &instruction.b}) {
      if (argument->kind == Argument::Kind::result)
        *argument = Argument::input(formula.program.inputs + argument->index);
    }
    const std::string_view op = info_of(instruction.function).name;
    const auto earlier = std::ranges::count_if(graph.nodes, [&](const Node& node) { return node.is(op); });
    std::string name = earlier == 0 ? std::string(op) : fmt::format("{}_{}", op, earlier);
    values.push_back(add_node(graph, program_node(std::move(name), op, {0, {instruction}, {0}}, values))[0]);
  }
}

}  // namespace tbench
