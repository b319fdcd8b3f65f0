#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.hpp"

namespace tbench {

struct CheckOptions {
  /// Replaces the relative error that one rounding may make.
  std::optional<double> tolerance;
  uint64_t seed = 0;
  Ranks* ranks = nullptr;
  /// The multiply-adds that the reference may spend before it samples: about a second's worth.
  double budget = 2e9;
};

struct CheckOutcome {
  /// The first disagreement, with its node and element.
  std::optional<std::string> failure;
  /// The share of the kernels' output elements that were compared.
  double compared = 0;
  /// The largest error, as a share of what is allowed.
  double worst = 0;
  /// Of each output of the graph.
  std::vector<size_t> fingerprints;
  std::vector<std::string> warnings;
};

/// Runs one iteration of an executable that has just been loaded with `sources`, step by step. Each step's outputs are
/// poisoned first, then compared with the float64 reference on the inputs that the step really had.
CheckOutcome check_executable(const Graph& graph, Executable& executable, const SourceValues& sources,
                              const CheckOptions& options = {});

/// The host memory that the check takes at its peak, roughly.
int64_t check_memory(const Graph& graph, const Plan& plan);

/// Equal for equal values. A reorder may change a zero's sign or a NaN's bits, so those don't count.
size_t fingerprint(std::span<const float> values);

/// An output of the graph, after an iteration.
std::vector<float> read_output(const Graph& graph, Executable& executable, TensorId output);

}  // namespace tbench
