#include "results/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "results/units.hpp"
#include "results/verdict_evidence.hpp"
#include "results/verdict_limit.hpp"
#include "stats/between_runs.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// The reach of an interval that shows two variants to be alike, where `max_error` does not say.
constexpr double kCloseDraw = 0.05;

/// Lower is graver. `noisy` gives way to `fail`, and neither replaces a case that has no good measurement.
int lenience_of(Status status) { return status == Status::pass ? 2 : status == Status::noisy ? 1 : 0; }

/// With as many digits as it takes to tell `share` from `bound`.
std::string percent_beside(double share, double bound) {
  int decimals = 1;
  while (decimals < 6 && std::abs(share - bound) * 100 < std::pow(10.0, -decimals)) ++decimals;
  return fmt::format("{:.{}f}%", share * 100, decimals);
}

std::string advice_on_spread(const Result& result) {
  const std::vector<double>& values = result.measurement.values;
  const bool rises = std::ranges::is_sorted(values);
  const bool falls = std::ranges::is_sorted(values, std::greater());
  const bool slows = result.better == Better::lower ? rises : falls;
  const std::string_view trend = values.size() < 3 || rises == falls || !result.better ? "the repeats differ"
                                 : slows ? "each repeat was slower than the one before"
                                         : "each repeat was faster than the one before (try a longer `warmup`)";
  if (result.measurement.evidence.empty()) return std::string(trend);
  return fmt::format("{}, and no interference from other programs explains it", trend);
}

/// `status` says which of the two kinds of miss to look for.
void gate_max_error(Result& result, Status status) {
  if (!result.max_error || !result.threshold || !exceeds(*result.max_error, *result.threshold)) return;
  const std::optional<std::string> excuse = excuse_for_spread(result);
  if (excuse.has_value() != (status == Status::noisy)) return;
  miss_gate(result, Gate::max_error, status,
            fmt::format("the repeats spread by {}, and `max_error` allows {:g}%: {}",
                        percent_beside(*result.max_error, *result.threshold), *result.threshold * 100,
                        excuse ? *excuse : advice_on_spread(result)));
}

bool agrees_at_like_memory(const Result& result) {
  const std::optional<MemoryResponse>& response = result.measurement.memory_response;
  if (!response) return false;
  const std::vector<double> values =
      values_at_like_memory(result.measurement, response->slope, result.better == Better::higher);
  const auto [least, most] = std::ranges::minmax(values);
  return !exceeds((most - least) / mean(values), *result.threshold);
}

/// What `max_regression` makes of a speed-up.
Status status_of(const Speedup& speedup, double allowed) {
  if (exceeds(1 / speedup.high - 1, allowed)) return Status::fail;
  // An interval that only grazes the threshold passes: a gate is for what is surely slower.
  return exceeds(1 / speedup.ratio - 1, allowed) || exceeds(1 / speedup.low - 1, 2 * allowed) ? Status::noisy
                                                                                              : Status::pass;
}

void gate_regression(Result& result) {
  const double allowed = result.params.number("max_regression");
  const double slower = 1 / result.speedup->ratio - 1;
  const double least = 1 / result.speedup->high - 1;
  const double most = 1 / result.speedup->low - 1;
  const Status status = status_of(*result.speedup, allowed);
  if (status == Status::fail) {
    miss_gate(result, Gate::regression, Status::fail,
              fmt::format("{:.1f}% slower than its control ({:.1f}% to {:.1f}%), and `max_regression` allows {:g}%",
                          slower * 100, least * 100, most * 100, allowed * 100));
  } else if (status == Status::noisy) {
    miss_gate(result, Gate::regression, Status::noisy,
              fmt::format("unsure: its time differs from its control's by {:+.1f}% to {:+.1f}%, and `max_regression` "
                          "allows {:g}%; run it again, or with a longer `time`",
                          least * 100, most * 100, allowed * 100));
  }
}

void gate_deviation(Result& result) {
  const double allowed = result.params.number("max_deviation");
  if (!exceeds(*result.deviation, allowed)) return;
  miss_gate(result, Gate::deviation, Status::fail,
            fmt::format("its outputs deviate from its control's by {}, and `max_deviation` allows {}",
                        deviation_text(*result.deviation), deviation_text(allowed)));
}

/// For a result that has missed no gate yet.
bool exclude_if_over_limit(Result& result) {
  Result limited = result;
  gate_limit(limited);
  if (limited.status != Status::fail) return false;
  result = std::move(limited);
  result.status = Status::excluded;
  return true;
}

}  // namespace

std::optional<std::string> summarise(Result& result) {
  const std::vector<double>& values = result.measurement.values;
  result.minimum = result.maximum = result.average = result.max_error = result.threshold = std::nullopt;
  if (result.params.has("max_error")) result.threshold = result.params.number("max_error");
  if (values.empty()) return "no value was measured";
  const double average = mean(values);
  if (!std::isfinite(average)) return "the values have no finite average";

  result.minimum = std::ranges::min(values);
  result.maximum = std::ranges::max(values);
  result.average = average;
  if (average <= 0) return fmt::format("the average is {:g}, and `max_error` needs one above zero", average);
  if (values.size() > 1) result.max_error = (*result.maximum - *result.minimum) / average;
  return std::nullopt;
}

void express_as_rate(Result& result, int64_t items) {
  const auto convert = [](std::span<double> microseconds, double count) {
    for (double& value : microseconds) value = count * 1e6 / value;
  };
  const auto count = static_cast<double>(items);
  Measurement& measurement = result.measurement;
  convert(measurement.values, count);
  convert(measurement.samples.values, count);
  if (measurement.plain_average) convert({&*measurement.plain_average, 1}, count);
  if (measurement.tenth_percentile) convert({&*measurement.tenth_percentile, 1}, count);
  std::vector<RankResult>& ranks = result.execution.ranks;
  for (RankResult& rank : ranks) convert(rank.values, count / static_cast<double>(ranks.size()));
  result.unit = result.work.rate_unit();
  result.better = Better::higher;
}

bool is_versus_control(const Result& result) { return result.versus && result.versus->control == result.id; }

void judge(Result& result) {
  result.gate.reset();
  result.reason = summarise(result);
  const bool gates_speedup = result.params.has("max_regression") && !is_versus_control(result);
  if (!result.reason && gates_speedup && !result.speedup) {
    result.reason = "`max_regression` cannot be applied, since the `versus` control was not measured";
  }
  const bool gates_deviation = result.params.has("max_deviation") && !is_versus_control(result);
  if (!result.reason && gates_deviation && !result.deviation) {
    result.reason = result.speedup ? "`max_deviation` cannot be applied, since the case and its `versus` control have "
                                     "other inputs, or no outputs in common"
                                   : "`max_deviation` cannot be applied, since the `versus` control was not measured";
  }
  if (!result.reason) result.reason = why_limit_cannot_apply(result);
  result.status = result.reason ? Status::error : Status::pass;
  if (result.reason) return;

  if (result.params.has("best") && exclude_if_over_limit(result)) return;
  if (gates_deviation) gate_deviation(result);
  if (gates_speedup) gate_regression(result);
  gate_max_error(result, Status::fail);
  gate_limit(result);
  gate_max_error(result, Status::noisy);  // last, so that it is the result's gate only where no other was missed
  if (has_only_noisy_spread(result) && agrees_at_like_memory(result))
    waive_noisy_spread(result, "the repeats agree once they are corrected for memory speed");
}

bool is_race_decided(const Result& rival) {
  if (!rival.speedup || rival.measurement.values.size() < 2) return false;
  const Speedup& speedup = *rival.speedup;
  if (rival.params.has("max_regression"))
    return status_of(speedup, rival.params.number("max_regression")) != Status::noisy;
  return speedup.low > 1 || speedup.high < 1 ||
         speedup.high / speedup.ratio - 1 <= rival.threshold.value_or(kCloseDraw);
}

bool has_only_noisy_spread(const Result& result) {
  return result.status == Status::noisy && result.gate == Gate::max_error;
}

void waive_noisy_spread(Result& result, std::string_view what_is_known) {
  if (!has_only_noisy_spread(result)) return;
  result.warnings.push_back(fmt::format("noise spread the repeats by more than `max_error`, but {}", what_is_known));
  result.status = Status::pass;
  result.gate = std::nullopt;
  result.reason = std::nullopt;
}

void miss_gate(Result& result, Gate gate, Status status, std::string reason) {
  if (!was_measured(result) || result.status == Status::excluded) return;
  if (lenience_of(status) >= lenience_of(result.status)) {
    result.reason = result.reason.value_or("") + "; also, " + reason;
    return;
  }
  if (result.reason) reason += "; also, " + *result.reason;
  result.status = status;
  result.gate = gate;
  result.reason = std::move(reason);
}

int exit_code(std::span<const Result> cases, bool allow_noisy) {
  const auto any = [&](Status status) { return std::ranges::find(cases, status, &Result::status) != cases.end(); };
  if (any(Status::fail) || any(Status::wrong)) return 1;
  if (any(Status::error) || std::ranges::none_of(cases, was_measured)) return 3;
  return any(Status::noisy) && !allow_noisy ? 4 : 0;
}

}  // namespace tbench
