#include "backends/folding.hpp"

#include <algorithm>
#include <cmath>
#include <span>

namespace tbench {
namespace {

/// Per channel, what a batch norm multiplies by.
std::vector<float> norm_factors(const Node& norm, const SourceValues& values) {
  std::vector<float> factors = values(norm.inputs[1]).floats();
  const std::vector<float> variance = values(norm.inputs[4]).floats();
  const double epsilon = norm.params.number("epsilon");
  for (size_t channel = 0; channel < factors.size(); ++channel)
    factors[channel] /= std::sqrt(variance[channel] + epsilon);
  return factors;
}

}  // namespace

bool folds_into(const Graph& graph, const Group& group, const Node& node) {
  const Node& head = graph.nodes[group[0]];
  const auto has_fixed_parameters = [&](const Node& some) {
    return std::all_of(some.inputs.begin() + 1, some.inputs.end(), [&](TensorId input) {
      return graph.tensors[input].role == Role::weight || graph.tensors[input].role == Role::constant;
    });
  };
  return group.size() == 1 && head.is(OpKind::convolution) && node.is(OpKind::batchnorm) &&
         has_fixed_parameters(head) && has_fixed_parameters(node);
}

const Node* folded_norm(const Graph& graph, const Group& group) {
  return group.size() > 1 && graph.nodes[group[1]].is(OpKind::batchnorm) ? &graph.nodes[group[1]] : nullptr;
}

HostTensor folded_weight(const Node& convolution, const Node& norm, const SourceValues& values) {
  const HostTensor weight = values(convolution.inputs[1]);
  const std::vector<float> factors = norm_factors(norm, values);
  HostTensor folded(weight.dtype(), weight.shape());
  std::vector<float> filter(weight.elements() / factors.size());
  for (size_t index = 0; index < factors.size(); ++index) {
    weight.read(index * filter.size(), filter);
    for (float& value : filter) value *= factors[index];
    folded.write(index * filter.size(), filter);
  }
  return folded;
}

HostTensor folded_bias(const Node& convolution, const Node& norm, DType dtype, const SourceValues& values) {
  const std::vector<float> factors = norm_factors(norm, values);
  const std::vector<float> shift = values(norm.inputs[2]).floats();
  const std::vector<float> mean = values(norm.inputs[3]).floats();
  std::vector<float> bias =
      convolution.inputs.size() > 2 ? values(convolution.inputs[2]).floats() : std::vector<float>(factors.size());
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    bias[channel] = (bias[channel] - mean[channel]) * factors[channel] + shift[channel];
  }
  return {dtype, {std::ssize(bias)}, bias};
}

}  // namespace tbench
