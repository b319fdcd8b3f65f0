#pragma once

// `run --baseline`

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "results/comparison.hpp"
#include "results/result_json.hpp"
#include "suite/case.hpp"

namespace tbench {

/// Throws a UsageError for a `metric` whose direction `gate`, or the comparison of hosts, would need and cannot know.
/// `gate` is empty where there is none.
void require_directions(std::span<const Case> cases, std::string_view gate, size_t host_count);

/// For before anything runs. It leaves out the cases that `filters` left out of the suite. Throws a UsageError if the
/// file is unfit for a gate, or has no case in common with `cases`.
Baseline baseline_for(std::span<const Case> cases, std::span<const std::string> filters, const std::string& file,
                      WithSamples samples, CompareOptions options);

/// Runs the cases in fresh workers.
using MeasureAgain = std::function<std::vector<Result>(std::span<const Case> cases)>;

/// Gives the cases that are slower the status `fail`, and those that are unsure `noisy`. The comparison points into
/// `baseline` and `results`.
Comparison judge_against(const Baseline& baseline, Results& results);

/// The same, after measuring the suspects again.
Comparison gate_against(const Baseline& baseline, Results& results, std::span<const Case> cases,
                        const MeasureAgain& measure_again);

}  // namespace tbench
