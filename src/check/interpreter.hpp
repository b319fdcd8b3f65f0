#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "graph/reference.hpp"

namespace tbench {

/// The errors allowed to `node`, which follow from its coarsest dtype. `tolerance` replaces that of one rounding.
Precision precision_of(const Graph& graph, const Node& node, std::optional<double> tolerance);

/// Evaluates some nodes of a graph in float64, element by element and only as far as it is asked.
class Interpreter {
 public:
  /// `given` holds each tensor that `nodes` read and do not compute.
  Interpreter(const Graph& graph, std::span<const NodeId> nodes, const std::map<TensorId, Values>& given,
              std::optional<double> tolerance = {}, Ranks* ranks = nullptr);

  Operand& operator[](TensorId tensor) { return *operands_.at(tensor); }

 private:
  std::map<TensorId, std::unique_ptr<Operand>> operands_;
  std::map<TensorId, std::unique_ptr<Operand>> selected_;  ///< some of those, as later nodes read them
};

}  // namespace tbench
