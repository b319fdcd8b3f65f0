#include "backends/cuda/kernels/integers.hpp"

#include <fmt/ranges.h>

#include "backends/cuda/kernels/nest.hpp"

namespace tbench::cuda {
namespace {

std::string integer_name(const Argument& argument) {
  if (argument.kind == Argument::Kind::constant) return integer_literal(argument.constant);
  return fmt::format("{}{}", argument.kind == Argument::Kind::input ? "in" : "t", argument.index);
}

}  // namespace

Kernel generate_integer_kernel(const std::string& label, const Program& program, std::vector<View> inputs,
                               const View& output) {
  std::vector<View> views = std::move(inputs);
  views.insert(views.begin(), output);
  const std::vector<Axis> axes = merged_axes(views, output.shape);
  Kernel kernel{.label = label};
  int64_t extent = 0;
  const auto element = [&](size_t view) {
    extent = std::max(extent, extent_of(views[view]));
    return fmt::format("{}[0{}]", kernel.elements(views[view], view == 0), offset_terms(axes, view, "item"));
  };
  std::string statements;
  for (int input = 0; input < program.inputs; ++input)
    statements += fmt::format("const i64 in{} = {};\n", input, element(1 + input));
  for (size_t index = 0; index < program.instructions.size(); ++index) {
    const Instruction& instruction = program.instructions[index];
    const FunctionInfo& function = info_of(instruction.function);
    std::vector<std::string> arguments(function.arity);
    for (int side = 0; side < function.arity; ++side) arguments[side] = integer_name(*instruction.arguments()[side]);
    statements += fmt::format("const i64 t{} = {}i({});\n", index, function.name, fmt::join(arguments, ", "));
  }
  statements += fmt::format("{} = static_cast<{}>(t{});\n", element(0), name_of(output.dtype), program.outputs.at(0));
  kernel.run_for_each(element_count(output.shape), extent, statements);
  return kernel;
}

}  // namespace tbench::cuda
