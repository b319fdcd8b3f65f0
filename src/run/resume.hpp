#pragma once

// `run --resume`

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/comparison.hpp"
#include "suite/case.hpp"

namespace tbench {

struct Resumed {
  std::vector<Result> finished;
  /// The one that the earlier run was gated on.
  std::optional<Baseline> baseline;
  /// Whether that gate has given its verdict on every case, so that nothing is to be measured.
  bool is_judged = false;
};

/// What `file` holds, if it exists. `heading` is the new run without cases, and takes over the old one's
/// start, and its label if it has none. Throws a UsageError for results of another suite, machine or input file.
Resumed run_to_resume(const std::string& file, std::span<const Case> cases, Results& heading, bool has_own_baseline);

}  // namespace tbench
