#include "results/verdict_limit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "base/bound.hpp"
#include "results/units.hpp"
#include "results/verdict.hpp"
#include "results/verdict_evidence.hpp"
#include "stats/summary.hpp"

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

void gate_slowest_rank(Result& result, double bound) {
  const std::vector<double> ratios = ranks_against_others(result);
  if (ratios.empty()) {
    result.warnings.emplace_back("`limit.slowest_rank` was not applied: there is only one rank");
    return;
  }
  const auto speed = [&](double ratio) { return result.better == Better::higher ? ratio : 1 / ratio; };
  const size_t rank = std::ranges::min_element(ratios, {}, speed) - ratios.begin();
  if (!exceeds(bound, speed(ratios[rank]))) return;
  const RankResult& slowest = result.execution.ranks[rank];
  miss_limit(result,
             fmt::format("rank {} ({} on {}) has {} of the speed of the others, under the limit of {}", rank,
                         slowest.device, slowest.host, percent_text(speed(ratios[rank])), threshold_text(bound)),
             excuse_for_slowness(result, bound / speed(ratios[rank])));
}

/// FLOPs a second, or bytes for an op that only moves them.
double work_rate(const Result& result) {
  const double amount = result.work.flops > 0 ? *result.work.flops : static_cast<double>(result.work.bytes.value_or(0));
  return amount * static_cast<double>(std::max<size_t>(result.execution.ranks.size(), 1)) /
         *seconds_per_iteration(result);
}

}  // namespace

std::vector<double> ranks_against_others(const Result& result) {
  std::vector<double> paces, ratios;
  for (const RankResult& rank : result.execution.ranks) {
    if (rank.values.empty()) return {};
    paces.push_back(mean(rank.values));
  }
  for (size_t rank = 0; rank < paces.size() && paces.size() > 1; ++rank) {
    std::vector<double> others = paces;
    others.erase(others.begin() + rank);
    ratios.push_back(paces[rank] / median(std::move(others)));
  }
  return ratios;
}

bool has_scaling_limit(const Result& result) { return was_measured(result) && limit_of(result).has("scaling"); }

bool is_one_thread_of(const Result& other, const Result& result) {
  const auto is_alike = [&](const char* key) {
    return other.params.json().value(key, Json()) == result.params.json().value(key, Json());
  };
  return was_measured(other) && other.execution.host == result.execution.host && other.work.threads == 1 &&
         other.execution.ranks.size() <= 1 &&
         std::ranges::all_of(
             std::array{"op", "expr", "graph", "model", "function", "device", "dtype", "pass", "impl", "isa"},
             is_alike);
}

void gate_scaling(Result& result, const std::optional<Result>& one_thread, int64_t machine_cores) {
  if (!one_thread || !(work_rate(*one_thread) > 0)) {
    result.warnings.emplace_back(
        "`limit.scaling` was not applied: no earlier case of this run measured the same work with `threads: 1`");
    return;
  }
  const auto threads = result.work.threads.value_or(1) * std::max<int64_t>(result.execution.ranks.size(), 1);
  const auto cores = static_cast<double>(std::min<int64_t>(threads, machine_cores));
  const double share = work_rate(result) / work_rate(*one_thread) / cores;
  const double bound = limit_of(result).number("scaling");
  if (!exceeds(bound, share)) return;
  miss_limit(result,
             fmt::format("each of its {:g} cores does {} of the work of {}, under the limit of {}", cores,
                         percent_text(share), one_thread->name, threshold_text(bound)),
             excuse_for_slowness(result, bound / share));
}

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
  if (limit.has("slowest_rank")) gate_slowest_rank(result, limit.number("slowest_rank"));
}

}  // namespace tbench
