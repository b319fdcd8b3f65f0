#include <algorithm>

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

Program program_of(Function function) {
  const int arity = info_of(function).arity;
  return {arity, {{function, Argument::input(0), arity == 2 ? Argument::input(1) : Argument{}}}, {0}};
}

double evaluate(const Program& program, std::span<const double> inputs) {
  std::vector<double> results;
  results.reserve(program.instructions.size());
  const auto value_of = [&](const Argument& argument) {
    if (argument.kind == Argument::Kind::constant) return argument.constant;
    return argument.kind == Argument::Kind::input ? inputs[argument.index] : results[argument.index];
  };
  for (const auto& [function, a, b] : program.instructions) {
    results.push_back(info_of(function).reference(value_of(a), value_of(b)));
  }
  return results.at(program.outputs.at(0));
}

}  // namespace tbench
