// Every op whose work is a Program.
#include <fmt/format.h>

#include <algorithm>

#include "graph/formula.hpp"
#include "graph/gradient.hpp"
#include "graph/ops/families.hpp"
#include "graph/promotion.hpp"
#include "graph/reference/ops.hpp"

namespace tbench::ops {
namespace {

Tensors program_outputs(const Graph& graph, const Node& node) {
  const DType dtype = node.params.has("to") ? dtype_named(node.params.text("to")) : promoted_dtype(graph, node);
  Tensors all(node.program.outputs.size(), {.shape = graph.input(node, 0).shape, .dtype = dtype});
  for (size_t index = 1; index < all.size(); ++index) all[index].name = std::to_string(index);
  return all;
}

double program_flops(const Graph& graph, const Node& node) {
  const auto computes = [](const Instruction& instruction) { return instruction.function != Function::copy; };
  return static_cast<double>(std::ranges::count_if(node.program.instructions, computes)) *
         graph.output(node).elements();
}

/// For a node of one instruction: the function's rule, with that instruction's arguments put in for `a`, `b` and `c`.
void program_gradient(GradientBuilder& g) {
  const auto& [function, a, b, c] = g.node.program.instructions.at(0);
  std::vector<TensorId> candidates = g.node.inputs;
  candidates.insert(candidates.end(), {g.node.outputs[0], g.dy});
  const Argument bound[] = {a, b, c, Argument::input(candidates.size() - 2), Argument::input(candidates.size() - 1)};
  for (const int side : {0, 1, 2}) {
    const std::string_view rule = info_of(function).gradient[side];
    if (rule.empty() || bound[side].kind != Argument::Kind::input || !g.wants(bound[side].index)) continue;
    if (rule == "dy" && g.graph.tensors[g.dy].dtype == g.graph.input(g.node, bound[side].index).dtype) {
      g.give(bound[side].index, g.dy);
      continue;
    }
    Program program = parse_rule(rule, {"a", "b", "c", "y", "dy"});
    for (Instruction& instruction : program.instructions) {
      for (Argument* argument : instruction.arguments()) {
        if (argument->kind == Argument::Kind::input) *argument = bound[argument->index];
      }
    }
    g.give(bound[side].index, g.add(std::move(program), candidates, bound[side].index));
  }
}

Op program_op(std::string_view name) {
  return {.name = std::string(name),
          .kind = OpKind::elementwise,
          .images = Images::if_one_is,
          .takes_integers = every_input,
          .outputs = program_outputs,
          .flops = program_flops,
          .reference = program_reference,
          .carries_errors_of = every_input,
          .gradient = program_gradient};
}

Op function_op(const FunctionInfo& info) {
  Op op = program_op(info.name);
  op.activations = info.arity - std::ssize(info.keys);
  op.help =
      fmt::format("{}({}) of each element", info.name, std::array{"x", "x, y", "condition, x, y"}[op.activations - 1]);
  op.shape_keys = {shape_key()};
  for (const FunctionKey& key : info.keys)
    op.keys.push_back({key.name, KeyType::real, key.default_value, key.help, "", key.default_value.empty()});
  return op;
}

Op cast_op() {
  Op op = program_op("cast");
  op.help = "The same values in another dtype; a float loses its fraction as an integer";
  op.shape_keys = {shape_key()};
  op.keys = {{"to", KeyType::choice, "", "The new dtype"}};
  for (const DTypeTraits& traits : all_dtypes()) {
    if (traits.dtype != DType::tf32 && traits.dtype != DType::f8) op.keys[0].choices.push_back(traits.name);
  }
  return op;
}

}  // namespace

std::vector<Op> elementwise() {
  std::vector<Op> all{program_op("elementwise_backward"), program_op("sgd"), program_op("quotient"), cast_op()};
  for (const FunctionInfo& info : all_functions()) {
    if (info.function < Function::gate) all.push_back(function_op(info));
  }
  return all;
}

}  // namespace tbench::ops
