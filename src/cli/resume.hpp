#pragma once

// `run --resume`

#include <span>
#include <vector>

#include "cli/outputs.hpp"
#include "suite/case.hpp"

namespace tbench {

/// The finished cases in the file of --json, if it exists. `heading` is the new run without cases, and takes over the
/// old one's start, and its label if it has none. Throws a UsageError for results of another suite or machine.
std::vector<Result> results_to_resume(const Outputs& outputs, std::span<const Case> cases, Results& heading);

}  // namespace tbench
