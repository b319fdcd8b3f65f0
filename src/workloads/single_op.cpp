// Cases of the kinds `op` and `expr`.
#include <algorithm>

#include <fmt/ranges.h>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/op.hpp"
#include "workloads/forward.hpp"
#include "workloads/layers.hpp"

namespace tbench {
namespace {

void mark_4d_as_images(Graph& graph) {
  for (Tensor& input : graph.tensors) input.image = input.shape.size() == 4;
}

std::vector<Tensor> inputs_of_case(const Op& op, const Params& params) {
  if (op.case_inputs) return op.case_inputs(params);
  const Shape shape = params.integers("shape");
  std::vector<Tensor> inputs{{"condition", shape, DType::boolean}, {"x", shape}, {"y", shape}};
  if (op.activations < 3) inputs.erase(inputs.begin());
  inputs.resize(op.activations);
  return inputs;
}

}  // namespace

void build_op(Graph& graph, const Params& params) {
  const std::string name = params.text("op");
  const Op* op = find_op(name);
  if (op == nullptr || !op->is_public()) throw KeyError("op", "there is no op '{}'; `tbench ops` lists them", name);
  std::vector<TensorId> inputs;
  for (const Tensor& input : inputs_of_case(*op, params)) {
    inputs.push_back(add_input(graph, input.name, input.shape, input.dtype == DType::f32 ? graph.dtype : input.dtype));
    if (is_float(graph.tensors.back().dtype)) graph.tensors.back().fill = input.fill;
  }
  if (op->kind == OpKind::elementwise) mark_4d_as_images(graph);
  apply(graph, name, name, inputs, params);
  // With one node, `data` can call its tensors `weight` or `labels`, as the interface does.
  for (Tensor& tensor : graph.tensors) {
    if (tensor.is_source() && tensor.name.starts_with(name + ".")) tensor.name.erase(0, name.size() + 1);
  }
}

void build_expression(Graph& graph, const Params& params) {
  const Formula formula = parse_formula(params.text("expr"));
  const Params declared = params.has("inputs") ? params.mapping("inputs") : Params();
  for (const std::string& name : declared.keys()) {
    if (std::ranges::count(formula.inputs, name) == 0)
      throw KeyError("inputs/" + name, "the expression has no input '{}'; it has {}", name,
                     fmt::join(formula.inputs, ", "));
  }
  std::vector<TensorId> inputs;
  for (const std::string& name : formula.inputs) {
    if (!declared.has(name) && !params.has("shape"))
      throw KeyError("shape", "the input '{}' has no shape; add `shape`, as in 8x64, or name it in `inputs`", name);
    inputs.push_back(declared.has(name) ? add_declared_input(graph, declared, name)
                                        : add_input(graph, name, params.integers("shape")));
  }
  mark_4d_as_images(graph);
  try {
    apply_formula(graph, "", formula, inputs);
  } catch (const KeyError& error) {
    throw KeyError("inputs", "{}", error.what());
  }
}

}  // namespace tbench
