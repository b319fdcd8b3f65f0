#include <algorithm>

#include "graph/formula.hpp"
#include "graph/function_table.hpp"

namespace tbench {

using function_table::kFunctions;

std::span<const FunctionInfo> all_functions() { return kFunctions; }

const FunctionInfo& info_of(Function function) { return kFunctions[static_cast<int>(function)]; }

std::optional<Function> find_function(std::string_view name) {
  const auto* found = std::ranges::find(kFunctions, name, &FunctionInfo::name);
  if (found == std::end(kFunctions)) return std::nullopt;
  return found->function;
}

Argument Program::add_expanded(const Instruction& instruction) {
  const std::string_view expansion = info_of(instruction.function).expansion;
  if (expansion.empty() || (on_integers && instruction.function == Function::quotient)) {
    const size_t same = std::ranges::find(instructions, instruction) - instructions.begin();
    if (same == instructions.size()) instructions.push_back(instruction);
    return Argument::result(same);
  }
  std::vector<Argument> results;
  for (Instruction part : parse_rule(expansion, {"a", "b", "c"}).instructions) {
    for (Argument* argument : part.arguments()) {
      if (argument->kind == Argument::Kind::constant) continue;
      *argument = argument->kind == Argument::Kind::input ? *instruction.arguments()[argument->index]
                                                          : results[argument->index];
    }
    results.push_back(add_expanded(part));
  }
  return results.back();
}

Program program_of(Function function) {
  Program program{info_of(function).arity, {{function}}, {0}};
  for (int index = 0; index < program.inputs; ++index)
    *program.instructions[0].arguments()[index] = Argument::input(index);
  return program;
}

double evaluate(const Program& program, std::span<const double> inputs) {
  std::vector<double> results;
  results.reserve(program.instructions.size());
  const auto value_of = [&](const Argument& argument) {
    if (argument.kind == Argument::Kind::constant) return argument.constant;
    return argument.kind == Argument::Kind::input ? inputs[argument.index] : results[argument.index];
  };
  for (const auto& [function, a, b, c] : program.instructions) {
    results.push_back(info_of(function).reference(value_of(a), value_of(b), value_of(c)));
  }
  return results.at(program.outputs.at(0));
}

}  // namespace tbench
