#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.hpp"

namespace tbench {

struct CheckOutcome;

struct CheckOptions {
  /// Replaces the relative error that one rounding may make.
  std::optional<double> tolerance;
  Ranks* ranks = nullptr;
  /// False leaves the outputs as they are before each step, as timing does.
  bool poisons = true;
  /// For a check after timing: the one that passed before it, on the same sources.
  const CheckOutcome* earlier = nullptr;
};

struct CheckOutcome {
  /// The first disagreement, with its node and element.
  std::optional<std::string> failure;
  /// False where a difference may or may not be a fault. A warning then says why.
  bool conclusive = true;
  /// The largest error that was held against float64, as a share of what is allowed.
  double worst = 0;
  /// Of each output of the graph.
  std::vector<size_t> fingerprints;
  std::vector<std::string> warnings;
  /// The fingerprint of each tensor that was compared, if the device works them out.
  std::map<TensorId, size_t> on_device;
};

/// Runs one iteration of an executable that has just been loaded with `sources`, step by step, or end to end if it
/// has no steps to show. Each step's outputs are poisoned first, then compared, every element, with the reference on
/// the inputs that the step really had. A tuned kernel that fails gives way to the next. Uses the OpenMP team.
CheckOutcome check_executable(const Graph& graph, Executable& executable, const SourceValues& sources,
                              const CheckOptions& options = {});

/// The host memory that the check takes at its peak, roughly.
int64_t check_memory(const Graph& graph, const Plan& plan);

size_t output_fingerprint(Executable& executable, TensorId output);
std::vector<size_t> output_fingerprints(const Graph& graph, Executable& executable);

}  // namespace tbench
