#pragma once

// An opaque workload is its inputs and one node, which a runtime or a user's function computes. The graph has no
// outputs: their number, shapes and types are known only after a run, and may depend on the data.

#include <optional>
#include <string>
#include <vector>

#include "graph/graph.hpp"

namespace tbench {

/// What can be told of the work beforehand, if anything.
struct OpaqueWork {
  std::optional<double> flops;
  std::optional<int64_t> parameters;
  /// Empty unless all are known.
  std::vector<Shape> output_shapes;

  static void fields(auto& self, auto&& field) {
    field("flops", self.flops);
    field("parameters", self.parameters);
    field("output_shapes", self.output_shapes);
  }
};

/// For a graph that has only sources. The node reads them all, in order.
void add_opaque_node(Graph& graph, std::string name, const OpaqueWork& work = {});

bool is_opaque(const Graph& graph);
OpaqueWork opaque_work(const Graph& graph);

}  // namespace tbench
