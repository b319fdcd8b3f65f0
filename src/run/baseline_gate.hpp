#pragma once

// `run --baseline`

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/commands/compare.hpp"
#include "results/comparison.hpp"
#include "suite/case.hpp"

namespace tbench {

struct BaselineFlags {
  std::optional<std::string> file;
  CompareFlags compare;
};

/// The options that fill `flags`, which must outlive them.
std::vector<Option> baseline_options(BaselineFlags& flags);

/// For before anything runs; nothing without --baseline. It leaves out the cases that `filters` left out of the suite,
/// and warns on stderr if `machine` is of another kind. Throws a UsageError, also if no case is in common.
std::optional<Baseline> load_baseline(const BaselineFlags& flags, std::span<const Case> cases,
                                      std::span<const std::string> filters, const Params& machine, bool with_samples);

/// Runs the cases in fresh workers.
using MeasureAgain = std::function<std::vector<Result>(std::span<const Case> cases)>;

/// Measures the suspects again, and then gives those that are slower the status `fail`, and those that are unsure
/// `noisy`. The comparison points into `baseline` and `results`.
Comparison gate_against(const Baseline& baseline, Results& results, std::span<const Case> cases,
                        const MeasureAgain& measure_again);

}  // namespace tbench
