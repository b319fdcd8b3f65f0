#pragma once

// The elementwise nodes that a library applies to the result of a convolution or product before it stores that.

#include <functional>
#include <span>
#include <vector>

#include "backends/fusion.hpp"

namespace tbench {

/// One function of the value so far, perhaps with a second tensor.
struct EpilogueStep {
  const Node* node;
  TensorId operand = kNone;
};

/// What follows the head of `group`, apart from a folded norm.
std::vector<EpilogueStep> epilogue_of(const Graph& graph, const Group& group);

/// Whether a library can do `next` after `head` and the steps so far.
using EpilogueRule = bool (*)(const Node& head, std::span<const EpilogueStep> so_far, const EpilogueStep& next);

/// Whether `group` starts with a convolution or product, and `node`, which reads its result, can be part of it.
bool joins_epilogue(const Graph& graph, const Group& group, NodeId node, EpilogueRule rule);

}  // namespace tbench
