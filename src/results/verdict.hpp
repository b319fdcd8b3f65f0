#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <string>

#include "results/result.hpp"

namespace tbench {

/// Turns a measurement in microseconds into items a second, and sets `unit` and `better`. `items` are those of one
/// iteration of all ranks together. The ranks' own values become each one's share of the items at its own pace.
void express_as_rate(Result& result, int64_t items);

/// "Strictly greater", without hanging on the last bit of a division.
inline bool exceeds(double value, double bound) { return value > bound + std::abs(bound) * 1e-9; }

bool is_versus_control(const Result& result);

/// Fills minimum, maximum, average, max_error and threshold from the measurement. Returns why the values cannot be
/// judged, if so.
std::optional<std::string> summarise(Result& result);

/// Summarises, and gives the status, gate and reason under the keys `max_error`, `limit`, `max_regression` and
/// `max_deviation`. Any unit will do. The status is `error` with no value, an average of zero or less, or a gate that
/// has no figure to go by.
void judge(Result& result);

/// For a judged result that misses one more gate. `status` is `fail` or `noisy`; a graver status stays as it is.
void miss_gate(Result& result, Gate gate, Status status, std::string reason);

/// Whether a judged rival's interval answers its `max_regression`; or without one, names a winner or a close draw.
bool is_race_decided(const Result& rival);

/// Whether all that a judged result missed is its max-error, and the machine explains that.
bool has_only_noisy_spread(const Result& result);
/// Passes such a result, with a warning that it did so because `what_is_known`.
void waive_noisy_spread(Result& result, std::string_view what_is_known);

/// 0, 1, 3 or 4.
int exit_code(std::span<const Result> cases, bool allow_noisy);

}  // namespace tbench
