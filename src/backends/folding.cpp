#include "backends/folding.hpp"

#include <cmath>
#include <span>

namespace tbench {
namespace {

/// Per channel, what a batch norm multiplies by.
std::vector<float> norm_factors(const Node& norm, const SourceValues& values) {
  std::vector<float> factors = values(norm.inputs[1]);
  const std::vector<float> variance = values(norm.inputs[4]);
  const double epsilon = norm.params.number("epsilon");
  for (size_t channel = 0; channel < factors.size(); ++channel)
    factors[channel] /= std::sqrt(variance[channel] + epsilon);
  return factors;
}

}  // namespace

bool folds_into(const Graph& graph, const Group& group, const Node& node) {
  return group.size() == 1 && graph.nodes[group[0]].is("conv2d") && node.is("batchnorm");
}

const Node* folded_norm(const Graph& graph, const Group& group) {
  return group.size() > 1 && graph.nodes[group[1]].is("batchnorm") ? &graph.nodes[group[1]] : nullptr;
}

std::vector<float> folded_weight(const Node& convolution, const Node& norm, const SourceValues& values) {
  std::vector<float> weight = values(convolution.inputs[1]);
  const std::vector<float> factors = norm_factors(norm, values);
  const size_t per_filter = weight.size() / factors.size();
  for (size_t filter = 0; filter < factors.size(); ++filter) {
    for (float& value : std::span(weight).subspan(filter * per_filter, per_filter)) value *= factors[filter];
  }
  return weight;
}

std::vector<float> folded_bias(const Node& convolution, const Node& norm, const SourceValues& values) {
  const std::vector<float> factors = norm_factors(norm, values);
  const std::vector<float> shift = values(norm.inputs[2]);
  const std::vector<float> mean = values(norm.inputs[3]);
  std::vector<float> bias =
      convolution.inputs.size() > 2 ? values(convolution.inputs[2]) : std::vector<float>(factors.size());
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    bias[channel] = (bias[channel] - mean[channel]) * factors[channel] + shift[channel];
  }
  return bias;
}

}  // namespace tbench
