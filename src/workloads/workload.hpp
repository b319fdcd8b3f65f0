#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/key.hpp"
#include "base/params.hpp"
#include "graph/graph.hpp"

namespace tbench {

constexpr std::string_view kTokens = "tokens";

/// Iterations that each take the next position, and after the last the first again.
struct DecodingLoop {
  TensorId next_position;  ///< an output
  int64_t last;
};

struct Workload {
  Graph graph;
  /// The nodes before a `part`, or that read a `context`. Each output gives the values of the source of `graph` that
  /// has its name.
  std::optional<Graph> lead_in;
  /// What a whole model's rate counts, such as "images", and how many one iteration of one rank does. Empty for a case
  /// that is measured in time.
  std::string_view item;
  int64_t items = 0;
  /// The same count for a model that is measured in time.
  int64_t batch = 0;
  std::optional<DecodingLoop> loop;
  std::vector<std::string> warnings;
};

/// Builds the graph of an `op`, `expr`, `graph` or `model` case from normalised keys with their defaults filled in.
/// Besides the op's or model's own keys it reads `dtype`, `pass`, `layout`, and where present `part` and
/// `learning_rate`. `expr` takes `shape`. `graph` is {"inputs": {name: shape}, "nodes": [{"op", "name"?, "in"?: [name],
/// the op's keys}]}. With several `ranks`, training sums its gradients. Throws a KeyError.
Workload build_workload(const Params& params, int ranks = 1);

struct Model {
  std::string_view name;
  std::string_view help;
  std::vector<Key> keys;
  /// Adds the forward nodes to an empty graph that has its dtype, layout and pass.
  void (*build)(Graph& graph, const Params& params);
  /// What each of its `batch` is, where the result is a rate.
  std::string_view item;
};

std::span<const Model> all_models();
/// Null when there is none.
const Model* find_model(std::string_view name);

}  // namespace tbench
