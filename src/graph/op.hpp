#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/key.hpp"
#include "graph/graph.hpp"
#include "graph/reference/reference.hpp"

namespace tbench {

class GradientBuilder;

/// All that is known of an op apart from its kernels. docs/architecture.md lists each one's inputs and outputs.
struct Op {
  std::string name;
  /// Empty for an op that only gradient rules and builders emit; a suite cannot name those.
  std::string help;
  /// The keys that give the inputs' shapes when the op is a case by itself. A graph's node has none of them.
  std::vector<Key> shape_keys;
  std::vector<Key> keys;
  /// How many activations a node reads; `concat` takes this many or more.
  int activations = 1;
  bool variadic = false;
  /// Whether its 4-D activations are images.
  bool on_images = false;

  /// The activations of the op as a case by itself. The default is `activations` tensors of `shape`.
  std::function<std::vector<Tensor>(const Params&)> case_inputs;
  /// The sources that the node brings along, after its activations: weights, statistics, labels.
  std::function<std::vector<Tensor>(const Graph&, const Node&)> own_inputs;
  /// Infers shapes and dtypes, and throws a KeyError where the keys or inputs don't fit.
  std::function<std::vector<Tensor>(const Graph&, const Node&)> outputs;
  /// The default is one for each element of the first output.
  std::function<double(const Graph&, const Node&)> flops;
  std::function<Evaluator(const ReferenceCall&)> reference;
  /// Whether the reference is too slow for every element, and so offers `ReferenceCall::screening`.
  bool screens = false;
  /// Whether the reference takes account of an input's errors by itself. The default is that it does for none.
  std::function<bool(size_t input)> carries_errors_of;
  /// The terms that one element sums. The default is 1.
  std::function<int64_t(const Graph&, const Node&)> terms;
  /// Adds the nodes that carry the first output's gradient to the inputs.
  std::function<void(GradientBuilder&)> gradient;

  bool is_public() const { return !help.empty(); }
};

std::span<const Op> all_ops();
/// Null when there is none.
const Op* find_op(std::string_view name);

}  // namespace tbench
