#pragma once

// A batch norm with stored statistics is folded into the weights of the convolution before it, ahead of timing.

#include <vector>

#include "backends/fusion.hpp"

namespace tbench {

/// Whether `node`, which reads what `group` computes, can be folded into it.
bool folds_into(const Graph& graph, const Group& group, const Node& node);

/// The norm that was folded into the convolution that heads `group`, or null.
const Node* folded_norm(const Graph& graph, const Group& group);

/// The weight and the bias with which `convolution` does the work of `norm` too.
HostTensor folded_weight(const Node& convolution, const Node& norm, const SourceValues& values);
HostTensor folded_bias(const Node& convolution, const Node& norm, DType dtype, const SourceValues& values);

}  // namespace tbench
