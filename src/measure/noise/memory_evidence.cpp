#include "measure/noise/memory_evidence.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kFastPasses = 0.1;
/// A pass that takes this many times the median was interrupted.
constexpr double kInterruptedPass = 2.5;

// These are for a kernel whose whole time can be the memory's. Such kernels have had slopes from 0.6 to 1.5, since a
// busy memory may cost one that writes more than it costs the pass.
/// Before any pass has moved, the slope is taken to be the pass's share of the kernel's time, give or take this.
constexpr double kGuessedError = 0.4;
constexpr double kSteepestSlope = 1.6;
/// From one millisecond to the next a kernel follows the pass otherwise than over seconds.
constexpr double kErrorOfBriefChanges = 0.18;
/// However well it was fitted, the slope between runs was seen to differ by this much.
constexpr double kErrorBetweenRuns = 0.08;
constexpr size_t kFewestPassesToFit = 12;

/// Microseconds, in parallel.
struct PassTimes {
  std::vector<double> kernel, first, control;
};

PassTimes pass_times(std::span<const Slice> slices) {
  std::vector<double> controls;
  for (const Slice& slice : slices) {
    if (slice.memory) controls.push_back(slice.memory->control);
  }
  PassTimes times;
  if (controls.empty()) return times;
  const double longest = kInterruptedPass * median(std::move(controls));
  for (const Slice& slice : slices) {
    if (!slice.memory || slice.seconds <= 0 || slice.memory->control <= 0 || slice.memory->control > longest) continue;
    times.kernel.push_back(slice.seconds_each() * 1e6);
    times.first.push_back(slice.memory->first * 1e6);
    times.control.push_back(slice.memory->control * 1e6);
  }
  return times;
}

std::vector<double> centred_logarithms(std::vector<double> values) {
  for (double& value : values) value = std::log(value);
  const double centre = mean(values);
  for (double& value : values) value -= centre;
  return values;
}

/// A pass has noise of its own, which would flatten a plain fit. Only what the first pass saw too is the memory's pace.
std::optional<MemoryResponse> fitted_response(const PassTimes& times) {
  if (times.kernel.size() < kFewestPassesToFit) return std::nullopt;
  const std::vector<double> kernel = centred_logarithms(times.kernel), first = centred_logarithms(times.first),
                            control = centred_logarithms(times.control);
  double with_kernel = 0, with_control = 0, variance = 0;
  for (size_t i = 0; i < first.size(); ++i) {
    with_kernel += first[i] * kernel[i];
    with_control += first[i] * control[i];
  }
  if (with_control < 1e-9) return std::nullopt;
  const double slope = with_kernel / with_control;
  for (size_t i = 0; i < first.size(); ++i) variance += std::pow(first[i] * (kernel[i] - slope * control[i]), 2);
  return MemoryResponse{slope, std::sqrt(variance) / with_control};
}

}  // namespace

void add_memory_evidence(Evidence& evidence, std::span<const Slice> slices) {
  const PassTimes times = pass_times(slices);
  if (times.first.empty()) return;
  evidence.memory_pass = quantile(times.first, kFastPasses);
  evidence.memory_jitter = median(times.first) / *evidence.memory_pass - 1;
  evidence.memory_share = std::min(1.0, *evidence.memory_pass / quantile(times.kernel, kFastPasses));
  evidence.memory_control = mean(times.control);
  evidence.memory_eviction = std::max(0.0, median(times.first) / median(times.control) - 1);
}

std::optional<MemoryResponse> memory_response(std::span<const Slice> slices) {
  const PassTimes times = pass_times(slices);
  if (times.first.empty()) return std::nullopt;
  const double share = median(times.control) / median(times.kernel);
  const double reach = std::min(1.0, 2 * share);  // a kernel also writes
  MemoryResponse response{std::min(1.0, share), kGuessedError * reach};
  if (const auto fitted = fitted_response(times)) {
    const double error = std::hypot(fitted->error, kErrorOfBriefChanges * reach);
    const double trust = std::pow(response.error / std::hypot(response.error, error), 2);
    response = {std::lerp(response.slope, fitted->slope, trust), response.error * std::sqrt(1 - trust)};
  }
  return MemoryResponse{std::clamp(response.slope, 0.0, kSteepestSlope * reach),
                        std::hypot(response.error, kErrorBetweenRuns * reach)};
}

}  // namespace tbench
