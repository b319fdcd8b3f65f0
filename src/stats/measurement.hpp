#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tbench {

/// Timed slices for plotting, thinned to a bounded number. The lists run in parallel.
struct Samples {
  std::vector<double> at;      ///< seconds from the first slice
  std::vector<double> values;  ///< in the case's unit
  std::vector<bool> kept;

  static void fields(auto& self, auto&& field) {
    field("at", self.at);
    field("values", self.values);
    field("kept", self.kept);
  }
};

/// What the witnesses saw during the slices that make up one repeat. None of it comes from the kernel's own times.
struct Evidence {
  /// How much slower the core ran than when it is quiet, as it does when its other hardware thread is busy.
  /// 0 where the slices were quiet.
  double contention = 0;
  /// The share of the time in which a thread had no CPU. 0 where no slice that counts lost any.
  double lost = 0;
  /// The same over all of the repeat, with the slices that were set aside.
  double crowding = 0;
  /// For iterations too long to be watched from their ends: the mean slowdown of the machine around them.
  double unseen = 0;
  std::optional<double> clock;  ///< GHz
  /// Microseconds for a fixed pass over the case's own memory; absent where that fits the core's own caches.
  std::optional<double> memory_pass;
  /// The share of an iteration's time, at most 1, that can be expected to follow `memory_pass`.
  double memory_share = 0;
  /// How far the median pass lay above `memory_pass`, as a share of it: the memory's pace also moves within a repeat.
  double memory_jitter = 0;

  static void fields(auto& self, auto&& field) {
    field("contention", self.contention);
    field("lost", self.lost);
    field("crowding", self.crowding);
    field("unseen", self.unseen);
    field("clock", self.clock);
    field("memory_pass", self.memory_pass);
    field("memory_share", self.memory_share);
    field("memory_jitter", self.memory_jitter);
  }
};

/// What timing a case gave, before any verdict.
struct Measurement {
  std::vector<double> values;  ///< one for each repeat, in the case's unit
  std::string method;
  std::optional<double> plain_average;
  std::optional<double> set_aside;
  int64_t iterations = 0;  ///< in the first repeat
  Samples samples;
  /// One for each value; none for a GPU or a command. `method: plain` knows only of lost CPU time.
  std::vector<Evidence> evidence;
  std::optional<double> throttled;  ///< seconds for which the cgroup's quota stopped the case

  static void fields(auto& self, auto&& field) {
    field("values", self.values);
    field("method", self.method);
    field("plain_average", self.plain_average);
    field("set_aside", self.set_aside);
    field("iterations", self.iterations);
    field("samples", self.samples);
    field("evidence", self.evidence);
    field("throttled", self.throttled);
  }
};

/// Above 1 is faster.
struct Speedup {
  double ratio = 1;
  double low = 1;
  double high = 1;

  static void fields(auto& self, auto&& field) {
    field("ratio", self.ratio);
    field("low", self.low);
    field("high", self.high);
  }
};

}  // namespace tbench
