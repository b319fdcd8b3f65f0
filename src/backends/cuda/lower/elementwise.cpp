// Elementwise nodes, alone or around another op.
#include <fmt/ranges.h>

#include <algorithm>

#include "backends/cuda/kernels/integers.hpp"
#include "backends/cuda/lower/rules.hpp"

namespace tbench::cuda {
namespace {

std::string name_of(const Argument& argument) {
  if (argument.kind == Argument::Kind::constant) return literal(argument.constant);
  return fmt::format("{}{}", argument.kind == Argument::Kind::input ? "in" : "t", argument.index);
}

std::string expression_of(const Instruction& instruction) {
  const FunctionInfo& function = info_of(instruction.function);
  std::vector<std::string> arguments(function.arity);
  for (int side = 0; side < function.arity; ++side) arguments[side] = name_of(*instruction.arguments()[side]);
  return fmt::format("{}f({})", function.name, fmt::join(arguments, ", "));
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

bool generate_integers(Lowering& lowering, const Task& task) {
  std::vector<View> inputs(task.border.inputs.size());
  std::ranges::transform(task.border.inputs, inputs.begin(), [&](TensorId input) { return lowering.view(input); });
  lowering.launch(generate_integer_kernel("integers", fused_program(lowering.graph, task.nodes, task.border), inputs,
                                          lowering.output(lowering.main(task))));
  return true;
}

}  // namespace tbench::cuda
