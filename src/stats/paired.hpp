#pragma once

#include <span>

#include "stats/measurement.hpp"

namespace tbench {

/// The speed-up of a variant from times that were taken in pairs: the median ratio, with an interval that holds the
/// true median 99 times in 100, whatever the distribution. With fewer than 8 pairs it is Student's, and one
/// pair has none.
/// `bias` widens it for what every pair has in common, as a share of the ratio.
Speedup paired_speedup(std::span<const double> baseline_times, std::span<const double> variant_times, double bias);

}  // namespace tbench
