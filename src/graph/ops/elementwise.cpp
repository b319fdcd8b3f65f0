// Every op whose work is a Program.
#include <fmt/format.h>

#include <algorithm>

#include "graph/formula.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/reference/ops.hpp"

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
          .carries_errors_of = every_input,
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
