#include "workloads/layers.hpp"

#include <map>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "graph/builder.hpp"
#include "graph/op.hpp"
#include "graph/window.hpp"
#include "workloads/eight_bit_layers.hpp"
#include "workloads/packed_weights.hpp"
#include "workloads/parameters.hpp"

namespace tbench {
namespace {

void require_input_count(const Op& op, size_t count, size_t weights) {
  const size_t most = op.activations + op.optional_activations + weights;
  if (count >= op.activations && count <= most) return;
  const bool too_few = count < op.activations;
  const size_t limit = too_few ? op.activations : most;
  throw KeyError("in", "{} takes {}{} input{}, not {}; name them with `in`", op.name,
                 too_few ? (op.optional_activations > 0 ? "at least " : "") : (most > op.activations ? "at most " : ""),
                 limit, limit == 1 ? "" : "s", count);
}

/// Makes the parameters that the node was not given, and holds the others against its keys.
void complete_inputs(Graph& graph, Node& node) {
  std::vector<Tensor> parameters = parameters_of(graph, node);
  require_input_count(*node.op, node.inputs.size(), parameters.size());
  size_t index = node.op->activations;
  for (Tensor& parameter : parameters) {
    if (index == node.inputs.size()) {
      parameter.name = node.name + "." + parameter.name;
      node.inputs.push_back(add_source(graph, std::move(parameter)));
    } else if (const Tensor& given = graph.input(node, index); given.shape != parameter.shape) {
      throw KeyError("in", "its keys ask for a {} of {}, and '{}' is {}", parameter.name, shape_text(parameter.shape),
                     given.name, shape_text(given.shape));
    }
    ++index;
  }
}

TensorId add_function_op(Graph& graph, const Node& node, const FunctionInfo& info) {
  Instruction instruction = program_of(info.function).instructions[0];
  size_t index = node.inputs.size();
  for (const FunctionKey& key : info.keys)
    *instruction.arguments()[index++] =
        Argument::number(node.params.has(key.name) ? node.params.number(key.name) : key.otherwise);
  return add_function(graph, node.name, instruction, node.inputs);
}

/// The libraries have no bias in this direction, so it is an addition of its own, as in PyTorch on a GPU.
TensorId add_transposed_with_bias(Graph& graph, Node node) {
  const std::string name = std::exchange(node.name, node.name + ".convolve");
  const TensorId bias = node.inputs.back();
  node.inputs.pop_back();
  const TensorId y = add_node(graph, std::move(node))[0];
  const Shape shape = graph.tensors[y].shape;
  Shape channels(shape.size(), 1);
  channels[1] = shape[1];
  const TensorId sum =
      apply(graph, name, "add", {y, add_broadcast(graph, name + ".spread_bias", bias, channels, shape)});
  mark_scaffolding(graph, graph.tensors[y].producer + 1);
  return sum;
}

/// Its weight is what the same node has without `weights`, rounded, so that a race shows what that costs.
TensorId add_packed_linear(Graph& graph, const Node& node, const WeightFormat& format) {
  if (node.inputs.size() != 1) throw KeyError("in", "under `weights`, linear takes 1 input and makes its own weight");
  if (const Tensor& x = graph.input(node, 0); x.dtype != graph.dtype)
    throw KeyError("in", "under `weights`, linear needs an input of the case's dtype, and '{}' is {}", x.name,
                   name_of(x.dtype));
  std::vector<Tensor> own = parameters_of(graph, node);
  for (Tensor& tensor : own) tensor.name = node.name + "." + tensor.name;
  Tensor exact = own[0];
  exact.dtype = DType::f32;
  if (graph.nodes.empty() && node.name == node.op->name) exact.name = "weight";  // as a case by itself calls it
  const auto weight =
      add_weight(graph, own[0].name, exact.shape, format, weight_from(std::bind_front(seeded_values, exact)));
  return Multiplier(graph).linear(node.name, node.inputs[0], weight,
                                  own.size() > 1 ? add_source(graph, own[1]) : kNone);
}

/// An average counts the padding that was asked for, but not what `ceil_mode` adds. Kernels count all of it or none, so
/// the first kind becomes part of the input.
void separate_overhang(Graph& graph, Node& node) {
  const Window window = window_of(graph, node);
  if (!window.counts_padding) return;
  const Shape declared = node.params.has("padding_after") ? node.params.integers("padding_after") : window.pad_before;
  if (declared == window.pad_after) return;
  const Shape zeros(window.axes());
  if (window.pad_before != zeros || declared != zeros) {
    const Json keys{{"before", window.pad_before}, {"after", declared}, {"mode", "constant"}, {"value", 0}};
    node.inputs = {apply(graph, node.name + ".pad", "pad", node.inputs, Params(keys))};
    graph.nodes.back().is_scaffolding = true;
  }
  Shape overhang(window.axes());
  std::ranges::transform(window.pad_after, declared, overhang.begin(), std::minus());
  node.params = node.params.with("padding", zeros)
                    .with("padding_after", overhang)
                    .with("ceil_mode", false)
                    .with("count_include_pad", false);
}

}  // namespace

TensorId apply(Graph& graph, const std::string& name, std::string_view op_name, std::vector<TensorId> inputs,
               const Params& params) {
  const Op* op = find_op(op_name);
  if (op == nullptr) throw KeyError("op", "there is no op '{}'; `tbench ops` lists them", op_name);
  if (op->kind == OpKind::batchnorm && graph.pass != Pass::forward) op = find_op("batchnorm_training");
  Node node{.name = name, .op = op, .params = params, .inputs = std::move(inputs)};
  if (node.is(OpKind::linear) && params.has("weights")) {
    const WeightFormat format = weight_format_of(graph, params);
    if (format.stored != graph.dtype) return add_packed_linear(graph, node, format);
  }
  if (multiplies_in_eight_bits(graph, node)) return add_eight_bit_product(graph, std::move(node));
  complete_inputs(graph, node);
  if (node.is(OpKind::elementwise)) {
    const std::optional<Function> function = find_function(op_name);
    return function ? add_function_op(graph, node, info_of(*function))
                    : add_cast(graph, name, node.inputs[0], dtype_named(params.text("to")));
  }
  if (node.is(OpKind::convolution_backward_data) && node.inputs.size() > 2)
    return add_transposed_with_bias(graph, std::move(node));
  if (node.is(OpKind::avgpool)) separate_overhang(graph, node);
  return add_node(graph, std::move(node))[0];
}

TensorId apply_formula(Graph& graph, const std::string& name, const Formula& formula, std::vector<TensorId> inputs) {
  std::vector<TensorId> values = std::move(inputs);  // and then each instruction's result
  std::map<Function, int> uses;
  for (size_t index = 0; index < formula.program.instructions.size(); ++index) {
    Instruction instruction = formula.program.instructions[index];
    for (Argument* argument : instruction.arguments()) {
      if (argument->kind == Argument::Kind::result)
        *argument = Argument::input(formula.program.inputs + argument->index);
    }
    std::string own(info_of(instruction.function).name);
    if (const int earlier = uses[instruction.function]++) own += fmt::format("_{}", earlier);
    if (!name.empty()) own = index + 1 == formula.program.instructions.size() ? name : fmt::format("{}.{}", name, own);
    values.push_back(add_function(graph, own, instruction, values));
  }
  return values.back();
}

}  // namespace tbench
