#include "measure/noise/warnings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/outcome.hpp"

namespace tbench {
namespace {

/// Below these a warning would only be in the way.
constexpr double kNotableLoss = 0.1;
constexpr double kNotableLag = 0.03;

}  // namespace

void warn_of_shared_cpu(Timing& timing, double lost) {
  if (lost <= kNotableLoss) return;
  // In round words, so that a report can say it once for all cases.
  timing.warnings.push_back(
      fmt::format("the CPU was shared for over {} of the time; stop the other work, or pick idle `cpus`",
                  lost > 1.0 / 3 ? "a third" : "a tenth"));
}

void warn_of_disturbed_values(Timing& timing, double patience) {
  const std::vector<Evidence>& evidence = timing.measurement.evidence;
  const auto disturbed = std::ranges::count_if(evidence, is_disturbed);
  if (disturbed == 0) return;
  timing.warnings.push_back(fmt::format(
      "the machine did not get quiet in {:g} s, so {} of {} repeats include disturbed time and may be too slow; "
      "run it again, or raise `patience`",
      patience, disturbed, evidence.size()));
}

void warn_of_low_clock(Timing& timing, std::optional<double> usual) {
  const std::optional<double> highest = std::ranges::max(timing.measurement.evidence, {}, &Evidence::clock).clock;
  const double lag = usual && highest ? 1 - *highest / *usual : 0;
  if (lag <= kNotableLag) return;
  timing.warnings.push_back(fmt::format(
      "the CPU's clock was {:.0f}% lower than it had been for this case; run it again, or fix the frequency",
      lag * 100));
}

}  // namespace tbench
