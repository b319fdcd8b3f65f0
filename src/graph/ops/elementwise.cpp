// Every op whose work is a Program.
#include <fmt/format.h>

#include <algorithm>

#include "graph/formula.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"

namespace tbench::ops {
namespace {

Tensors program_outputs(const Graph& graph, const Node& node) {
  Tensors all(node.program.outputs.size(), like_input(graph, node)[0]);
  for (size_t index = 1; index < all.size(); ++index) all[index].name = std::to_string(index);
  return all;
}

double program_flops(const Graph& graph, const Node& node) {
  const auto computes = [](const Instruction& instruction) { return instruction.function != Function::copy; };
  return static_cast<double>(std::ranges::count_if(node.program.instructions, computes)) *
         graph.output(node).elements();
}

/// Libraries approximate these to an absolute error, which near a zero of the function is no small relative one.
/// oneDNN's logarithm is off by 3e-6.
bool is_approximated(Function function) {
  using enum Function;
  return (function >= sigmoid && function <= silu) || (function >= log && function <= tanh);
}

/// Carries the arguments' errors through by trying both ends of each, which also covers the steps of `floor`.
Estimate apply_function(Function function, Estimate a, Estimate b, const Precision& precision) {
  const auto f = info_of(function).reference;
  const double value = f(a.value, b.value);
  const auto shift = [&](double da, double db) {
    if (da == 0 && db == 0) return 0.0;
    const double up = std::fabs(f(a.value + da, b.value + db) - value);
    return std::fmax(std::fmax(up, std::fabs(f(a.value - da, b.value - db) - value)), 0.0);  // fmax drops NaN
  };
  double error = shift(a.error, 0) + shift(0, b.error) + precision.rounding * std::fabs(value);
  if (is_approximated(function)) error += 16 * precision.accumulation * (1 + std::fabs(a.value));
  if (function == Function::equal && std::fabs(a.value - b.value) <= a.error + b.error) error += a.error + b.error > 0;
  return {value, error};
}

Evaluator program_reference(const ReferenceCall& call) {
  const Program& program = call.node.program;
  return [call, &program, results = std::vector<Estimate>(program.instructions.size())](int output,
                                                                                        int64_t index) mutable {
    const auto estimate_of = [&](const Argument& argument) -> Estimate {
      if (argument.kind == Argument::Kind::input) return call.inputs[argument.index]->at(index);
      if (argument.kind == Argument::Kind::result) return results[argument.index];
      return {argument.constant, std::fabs(static_cast<float>(argument.constant) - argument.constant)};
    };
    for (int step = 0; step <= program.outputs[output]; ++step) {
      const auto& [function, a, b] = program.instructions[step];
      results[step] = apply_function(function, estimate_of(a), estimate_of(b), call.precision);
    }
    return results[program.outputs[output]];
  };
}

/// For a node of one instruction: the function's rule, with that instruction's arguments put in for `a` and `b`.
void program_gradient(GradientBuilder& g) {
  const auto& [function, a, b] = g.node.program.instructions.at(0);
  std::vector<TensorId> candidates = g.node.inputs;
  candidates.insert(candidates.end(), {g.node.outputs[0], g.dy});
  const Argument bound[] = {a, b, Argument::input(candidates.size() - 2), Argument::input(candidates.size() - 1)};
  for (const int side : {0, 1}) {
    const std::string_view rule = info_of(function).gradient[side];
    if (rule.empty() || bound[side].kind != Argument::Kind::input || !g.wants(bound[side].index)) continue;
    if (rule == "dy" && g.graph.tensors[g.dy].dtype == g.graph.input(g.node, bound[side].index).dtype) {
      g.give(bound[side].index, g.dy);
      continue;
    }
    Program program = parse_rule(rule, {"a", "b", "y", "dy"});
    for (Instruction& instruction : program.instructions) {
      for (Argument* argument : {&instruction.a, &instruction.b}) {
        if (argument->kind == Argument::Kind::input) *argument = bound[argument->index];
      }
    }
    g.give(bound[side].index, g.add(std::move(program), candidates));
  }
}

Op program_op(std::string_view name) {
  return {.name = std::string(name),
          .outputs = program_outputs,
          .flops = program_flops,
          .reference = program_reference,
          .gradient = program_gradient};
}

}  // namespace

std::vector<Op> elementwise() {
  std::vector<Op> all{program_op("elementwise_backward"), program_op("cast"), program_op("sgd")};
  for (const FunctionInfo& info : all_functions()) {
    if (info.function >= Function::greater) break;
    Op& op = all.emplace_back(program_op(info.name));
    op.help = fmt::format("{}({}) of each element", info.name, info.arity == 2 ? "x, y" : "x");
    op.shape_keys = {shape_key()};
    op.activations = info.arity;
  }
  return all;
}

}  // namespace tbench::ops
