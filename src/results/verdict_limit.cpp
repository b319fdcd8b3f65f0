#include "results/verdict_limit.hpp"

#include <fmt/format.h>

#include "base/bound.hpp"
#include "results/units.hpp"
#include "results/verdict.hpp"
#include "results/verdict_evidence.hpp"

namespace tbench {
namespace {

Params limit_of(const Result& result) { return result.params.has("limit") ? result.params.mapping("limit") : Params(); }

bool is_in_own_unit(const Result& result, const Bound& bound) {
  return bound.unit.empty() || bound.unit == result.unit;
}

/// In the bound's unit.
std::optional<double> average_for(const Result& result, const Bound& bound) {
  if (is_in_own_unit(result, bound)) return result.average;
  const std::optional<double> seconds = seconds_per_iteration(result);
  return seconds && bound.is_time() ? std::optional(*seconds * 1e6) : std::nullopt;
}

std::optional<double> latency_at(const Result& result, const Percentile& percentile) {
  return result.measurement.latency.value_or(Latency()).*percentile.member;
}

void miss_limit(Result& result, const std::string& miss, const std::optional<std::string>& excuse) {
  miss_gate(result, Gate::limit, excuse ? Status::noisy : Status::fail, excuse ? miss + ": " + *excuse : miss);
}

void gate_average(Result& result, const Bound& bound, bool is_maximum) {
  const double average = *average_for(result, bound);
  if (!(is_maximum ? exceeds(average, bound.value) : exceeds(bound.value, average))) return;

  // A disturbance only ever slows a case down.
  const bool too_slow = is_maximum == (bound.is_time() || result.better == Better::lower);
  const double factor = is_maximum ? average / bound.value : bound.value / average;
  const std::string unit = bound.unit.empty() ? result.unit : bound.unit;
  const std::string spaced_unit = unit.empty() ? "" : " " + unit;
  miss_limit(result,
             fmt::format("the average, {:.6g}{}, is {} the limit of {}{}", average, spaced_unit,
                         is_maximum ? "over" : "under", bound.value, bound.unit.empty() ? "" : spaced_unit),
             too_slow && bound.value > 0 ? excuse_for_slowness(result, factor) : std::nullopt);
}

void gate_percentile(Result& result, const Percentile& percentile, double bound) {
  const double time = *latency_at(result, percentile);
  if (!exceeds(time, bound)) return;
  miss_limit(result,
             fmt::format("the latency's {}, {}, is over the limit of {}", percentile.name, value_text(time, "us"),
                         value_text(bound, "us")),
             excuse_for_latency(result, percentile, bound));
}

void gate_roofline(Result& result, double bound) {
  if (!exceeds(bound, *result.roofline)) return;
  miss_limit(result,
             fmt::format("the share of the roofline, {}, is under the limit of {}", percent_text(*result.roofline),
                         threshold_text(bound)),
             excuse_for_slowness(result, bound / *result.roofline));
}

}  // namespace

std::optional<std::string> why_limit_cannot_apply(const Result& result) {
  const Params limit = limit_of(result);
  for (const std::string_view side : {"min", "max"}) {
    if (!limit.has(side) || average_for(result, bound_in(limit, side))) continue;
    return fmt::format("`limit` has {} in {}, and the case is measured in {}", side, bound_in(limit, side).unit,
                       result.unit);
  }
  for (const Percentile& percentile : kPercentiles) {
    if (!limit.has(percentile.name) || latency_at(result, percentile)) continue;
    return fmt::format(
        "`limit` has {}, and an iteration of under 1 us is too short to time singly; bound the average with `max`",
        percentile.name);
  }
  if (limit.has("roofline") && !result.roofline) {
    return "`limit` has roofline, and the peaks that this case needs are not known: it is an allreduce, in half "
           "precision on a CPU, or on a GPU bound by its cache or its link to the host; bound the average with `max`";
  }
  return std::nullopt;
}

bool is_within_limit(Result result) {
  result.status = Status::pass;
  gate_limit(result);
  return result.status == Status::pass;
}

void gate_limit(Result& result) {
  const Params limit = limit_of(result);
  if (limit.has("min")) gate_average(result, bound_in(limit, "min"), false);
  if (limit.has("max")) gate_average(result, bound_in(limit, "max"), true);
  for (const Percentile& percentile : kPercentiles) {
    if (limit.has(percentile.name)) gate_percentile(result, percentile, limit.number(percentile.name));
  }
  if (limit.has("roofline")) gate_roofline(result, limit.number("roofline"));
}

}  // namespace tbench
