#pragma once

// Each of these needs at least one value.

#include <span>
#include <vector>

namespace tbench {

double mean(std::span<const double> values);
/// Interpolates between neighbours; `share` runs from 0 (the minimum) to 1.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);
/// Of a sample; 0 for a single value.
double standard_deviation(std::span<const double> values);

}  // namespace tbench
