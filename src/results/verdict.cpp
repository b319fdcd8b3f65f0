#include "results/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "results/verdict_evidence.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

/// "Strictly greater" must not hang on the last bit of a division.
bool exceeds(double value, double bound) { return value > bound + std::abs(bound) * 1e-9; }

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
  if (result.measurement.method != "quiet") return std::string(trend);
  return fmt::format("{}, and no witness saw a disturbance that explains it", trend);
}

void gate_max_error(Result& result) {
  if (!result.max_error || !result.threshold || !exceeds(*result.max_error, *result.threshold)) return;
  const std::optional<std::string> excuse = excuse_for_spread(result);
  miss_gate(result, Gate::max_error, excuse ? Status::noisy : Status::fail,
            fmt::format("max-error {} is over {:g}%: {}", percent_beside(*result.max_error, *result.threshold),
                        *result.threshold * 100, excuse ? *excuse : advice_on_spread(result)));
}

void gate_limit(Result& result, std::string_view side) {
  const Params limit = result.params.mapping("limit");
  if (!limit.has(side)) return;
  const double bound = limit.number(side);
  const double average = *result.average;
  const bool is_maximum = side == "max";
  if (!(is_maximum ? exceeds(average, bound) : exceeds(bound, average))) return;

  // A disturbance only ever slows a case down.
  const bool too_slow = is_maximum == (result.better == Better::lower);
  const std::optional<std::string> excuse =
      too_slow && bound > 0 ? excuse_for_slowness(result, is_maximum ? average / bound : bound / average)
                            : std::nullopt;
  miss_gate(result, Gate::limit, excuse ? Status::noisy : Status::fail,
            fmt::format("the average, {:.6g}{}{}, is {} the limit of {}{}{}", average, result.unit.empty() ? "" : " ",
                        result.unit, is_maximum ? "over" : "under", bound, excuse ? ": " : "", excuse.value_or("")));
}

void gate_regression(Result& result) {
  const double allowed = result.params.number("max_regression");
  const double slower = 1 / result.speedup->ratio - 1;
  const double least = 1 / result.speedup->high - 1;
  const double most = 1 / result.speedup->low - 1;
  if (exceeds(least, allowed)) {
    miss_gate(result, Gate::regression, Status::fail,
              fmt::format("{:.1f}% slower than its baseline ({:.1f}% to {:.1f}%), and `max_regression` allows {:g}%",
                          slower * 100, least * 100, most * 100, allowed * 100));
  } else if (exceeds(slower, allowed) || exceeds(most, 2 * allowed)) {
    // An interval that only grazes the threshold passes: a gate is for what is surely slower.
    miss_gate(result, Gate::regression, Status::noisy,
              fmt::format("unsure: its time differs from its baseline's by {:+.1f}% to {:+.1f}%, and `max_regression` "
                          "allows {:g}%; run it again, or with a longer `time`",
                          least * 100, most * 100, allowed * 100));
  }
}

/// Returns why the values cannot be judged, if so.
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
  if (average <= 0) return fmt::format("the average is {:g}, and only one above zero has a max-error", average);
  if (values.size() > 1) result.max_error = (*result.maximum - *result.minimum) / average;
  return std::nullopt;
}

}  // namespace

void express_as_images_per_second(Result& result, int64_t images) {
  const auto convert = [](std::span<double> microseconds, double count) {
    for (double& value : microseconds) value = count * 1e6 / value;
  };
  const auto count = static_cast<double>(images);
  Measurement& measurement = result.measurement;
  convert(measurement.values, count);
  convert(measurement.samples.values, count);
  if (measurement.plain_average) convert({&*measurement.plain_average, 1}, count);
  std::vector<RankResult>& ranks = result.execution.ranks;
  for (RankResult& rank : ranks) convert(rank.values, count / static_cast<double>(ranks.size()));
  result.unit = "images/sec";
  result.better = Better::higher;
}

bool is_versus_baseline(const Result& result) { return result.versus && result.versus->baseline == result.id; }

void judge(Result& result) {
  result.gate.reset();
  result.reason = summarise(result);
  const bool gates_speedup = result.params.has("max_regression") && !is_versus_baseline(result);
  if (!result.reason && gates_speedup && !result.speedup) {
    result.reason = "`max_regression` has nothing to go by, since the `versus` baseline was not measured";
  }
  result.status = result.reason ? Status::error : Status::pass;
  if (result.reason) return;

  if (gates_speedup) gate_regression(result);
  gate_max_error(result);
  if (result.params.has("limit")) {
    gate_limit(result, "min");
    gate_limit(result, "max");
  }
}

void miss_gate(Result& result, Gate gate, Status status, std::string reason) {
  if (!was_measured(result)) return;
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
