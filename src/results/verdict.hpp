#pragma once

#include <span>
#include <string>

#include "results/result.hpp"

namespace tbench {

/// Turns a measurement in microseconds into images/sec, and sets `unit` and `better`. `images` are those of one
/// iteration of all ranks together. The ranks' own values become each one's share of the images at its own pace.
void express_as_images_per_second(Result& result, int64_t images);

bool is_versus_baseline(const Result& result);

/// Fills minimum, maximum, average, max_error and threshold from the measurement, and gives the status, gate and reason
/// under the keys `max_error`, `limit` and, where there is a speed-up, `max_regression`. Any unit will do.
/// The status is `error` with no value, an average of zero or less, or a `max_regression` that has no speed-up to gate.
void judge(Result& result);

/// For a judged result that misses one more gate. `status` is `fail` or `noisy`; a graver status stays as it is.
void miss_gate(Result& result, Gate gate, Status status, std::string reason);

/// 0, 1, 3 or 4.
int exit_code(std::span<const Result> cases, bool allow_noisy);

}  // namespace tbench
