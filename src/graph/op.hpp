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

/// Which of an op's activations are images, and so lie in the graph's layout.
enum class Images {
  none,
  if_one_is,  ///< all that have the rank of an image among them
  if_4d,      ///< those with four axes, and others as for `if_one_is`
  always,     ///< those with three to five axes
};

/// All that is known of an op apart from its kernels.
struct Op {
  std::string name;
  OpKind kind;
  /// Empty for an op that only gradient rules and builders emit; a suite cannot name those.
  std::string help;
  /// The keys that give the inputs' shapes when the op is a case by itself. A graph's node has none of them.
  std::vector<Key> shape_keys;
  std::vector<Key> keys;
  /// How many inputs a suite must name, and how many more it may. Weights come after them.
  int activations = 1;
  int optional_activations = 0;
  Images images = Images::none;
  /// Of a window: the axes that it slides along.
  int spatial_axes = 0;
  /// Whether its sizes and keys are those of `Node::forward`.
  bool is_gradient = false;
  /// Whether it is made of matrix products, which some CPUs can only emulate in a half type.
  bool multiplies = false;
  /// Whether the types of its inputs say nothing of its errors, since it widens them exactly or sums in f32.
  bool rounds_only_outputs = false;
  /// Whether an input may hold integers or booleans. The default is that none may.
  std::function<bool(size_t input)> takes_integers;

  /// The activations of the op as a case by itself; one in `f32` gets the case's dtype. The default is `activations`
  /// tensors of `shape`.
  std::function<std::vector<Tensor>(const Params&)> case_inputs;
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
