#pragma once

#include <span>

#include "results/result.hpp"

namespace tbench {

/// For cases from a file. Throws an Error that names the first number that no run can have measured, or that is null
/// or missing although a verdict would rest on it.
void check_figures(std::span<const Result> cases);

}  // namespace tbench
