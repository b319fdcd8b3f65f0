#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>

#include "graph/reference/reference.hpp"

namespace tbench {

struct InterpreterOptions {
  /// Replaces the relative error that one rounding may make.
  std::optional<double> tolerance;
  Ranks* ranks = nullptr;
  double algorithm_rounding = 0;  ///< see Step
  double tile_rounding = 0;       ///< see Step
  bool library = false;           ///< see Precision
  bool typical = false;           ///< see Precision
  bool screening = false;         ///< see ReferenceCall
};

/// Evaluates some nodes of a graph in float64, as far as it is asked.
class Interpreter {
 public:
  /// `given` holds each tensor that `nodes` read and do not compute.
  Interpreter(const Graph& graph, std::span<const NodeId> nodes, const std::map<TensorId, Values>& given,
              const InterpreterOptions& options = {});

  Operand& operator[](TensorId tensor) { return *operands_.at(tensor); }

 private:
  std::map<TensorId, std::unique_ptr<Operand>> operands_;
  std::map<TensorId, std::unique_ptr<Operand>> selected_;  ///< some of those, as later nodes read them
};

}  // namespace tbench
