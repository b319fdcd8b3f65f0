#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/params.hpp"

namespace tbench {

enum class Method { quiet, plain };

/// How long to time a case, and how. Durations are in seconds.
struct TimingOptions {
  int64_t repeats = 3;
  double time = 0.1;                  ///< of one repeat
  std::optional<int64_t> iterations;  ///< of one repeat; replaces `time`
  std::optional<int64_t> warmup;      ///< absent for auto
  Method method = Method::quiet;
  double patience = 10;
  bool cold = false;  ///< the Runnable empties the caches before each iteration
  /// The iterations that must be timed singly for the percentiles in the case's `limit`.
  int64_t latency_samples = 0;
  /// Tells this case from others in what is remembered between runs.
  std::string case_key;
  /// For MPI ranks: every call of the Runnable then depends on nothing but the times that it has returned.
  /// The witnesses watch and have no say, so the method is `plain`.
  bool lockstep = false;
};

/// A key that `params` lacks keeps its default.
TimingOptions timing_options_of(const Params& params);

}  // namespace tbench
