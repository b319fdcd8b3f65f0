#include "graph/promotion.hpp"

#include <algorithm>
#include <cmath>

namespace tbench {
namespace {

bool keeps_integers_whole(const Instruction& instruction) {
  const Yields results = info_of(instruction.function).results;
  const auto is_whole = [](const Argument* argument) { return argument->constant == std::floor(argument->constant); };
  return (results == Yields::whole || results == Yields::truths) &&
         std::ranges::all_of(instruction.arguments(), is_whole);
}

/// The narrowest integer type that holds the values of both.
DType holding_both(DType one, DType other) {
  DType narrowest = DType::i64;
  for (const DTypeTraits& type : all_dtypes()) {
    const auto holds = [&](DType part) {
      return type.lowest <= traits_of(part).lowest && type.largest >= traits_of(part).largest;
    };
    if (is_integer(type.dtype) && holds(one) && holds(other) && type.bytes < size_of(narrowest)) narrowest = type.dtype;
  }
  return narrowest;
}

}  // namespace

DType promoted_dtype(const Graph& graph, const Node& node) {
  const Instruction& last = node.program.instructions.back();
  if (info_of(last.function).results == Yields::truths) return DType::boolean;
  DType widest = DType::boolean;
  for (const TensorId input : node.inputs) {
    const DType dtype = graph.tensors[input].dtype;
    if (is_float(dtype)) return dtype;
    if (is_integer(dtype)) widest = holding_both(widest, dtype);
  }
  if (is_integer(widest) && keeps_integers_whole(last)) return widest;
  const bool picks_truths =
      last.function == Function::where && last.b.kind == Argument::Kind::input && last.c.kind == Argument::Kind::input;
  return last.function == Function::copy || picks_truths ? DType::boolean : graph.float_dtype();
}

bool computes_on_integers(const Graph& graph, const Node& node) {
  bool any_integer = false;
  for (const auto& tensors : {node.inputs, node.outputs}) {
    for (const TensorId id : tensors) {
      if (is_float(graph.tensors[id].dtype)) return false;
      any_integer |= is_integer(graph.tensors[id].dtype);
    }
  }
  return any_integer && std::ranges::all_of(node.program.instructions, keeps_integers_whole);
}

}  // namespace tbench
