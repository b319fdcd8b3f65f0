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
  /// The slowdown that may have fallen between two probes, going by those around. Where nothing is set aside, as for a
  /// command, it is the mean slowdown that the probes saw.
  double unseen = 0;
  std::optional<double> clock;  ///< GHz
  /// Microseconds for a fixed pass over the case's own memory; absent where that fits the core's own caches.
  std::optional<double> memory_pass;
  /// The share of an iteration's time, at most 1, that can be expected to follow `memory_pass`.
  double memory_share = 0;
  /// How far the median pass lay above `memory_pass`, as a share of it: the memory's pace also moves within a repeat.
  double memory_jitter = 0;
  /// The mean microseconds of that pass once it has brought the memory back into the caches, whatever the kernel did.
  std::optional<double> memory_control;
  /// How much longer than `memory_control` the first pass took, as a share of it: the kernel's own mark on the caches.
  double memory_eviction = 0;
  /// How many processes besides tbench's had the case's GPU open.
  std::optional<double> others_on_gpu;

  static void fields(auto& self, auto&& field) {
    field("contention", self.contention);
    field("lost", self.lost);
    field("crowding", self.crowding);
    field("unseen", self.unseen);
    field("clock", self.clock);
    field("memory_pass", self.memory_pass);
    field("memory_share", self.memory_share);
    field("memory_jitter", self.memory_jitter);
    field("memory_control", self.memory_control);
    field("memory_eviction", self.memory_eviction);
    field("others_on_gpu", self.others_on_gpu);
  }
};

/// Microseconds of single iterations. A percentile with too few of them behind it is absent.
struct Latency {
  std::optional<double> p50, p90, p99;
  double max = 0;
  int64_t samples = 0;

  static void fields(auto& self, auto&& field) {
    field("p50", self.p50);
    field("p90", self.p90);
    field("p99", self.p99);
    field("max", self.max);
    field("samples", self.samples);
  }
};

/// How a kernel's time follows `memory_control`: by `slope` percent for each percent.
struct MemoryResponse {
  double slope = 0;
  double error = 0;  ///< the slope's standard error

  static void fields(auto& self, auto&& field) {
    field("slope", self.slope);
    field("error", self.error);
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
  /// One for each value; none for a GPU that the case had to itself.
  std::vector<Evidence> evidence;
  std::optional<double> throttled;  ///< seconds for which the cgroup's quota stopped the case
  std::optional<Latency> latency;
  /// The same with all taken off each iteration that the machine can have added to it.
  std::optional<Latency> least_latency;
  /// The standard error of one value from the scatter of the iterations, as a share of it.
  std::optional<double> sampling_error;
  std::optional<MemoryResponse> memory_response;
  /// Of the quiet slices. Under `quiet`, results that lack it have this statistic as their `values`.
  std::optional<double> tenth_percentile;

  static void fields(auto& self, auto&& field) {
    field("values", self.values);
    field("method", self.method);
    field("plain_average", self.plain_average);
    field("set_aside", self.set_aside);
    field("iterations", self.iterations);
    field("samples", self.samples);
    field("evidence", self.evidence);
    field("throttled", self.throttled);
    field("latency", self.latency);
    field("least_latency", self.least_latency);
    field("sampling_error", self.sampling_error);
    field("memory_response", self.memory_response);
    field("tenth_percentile", self.tenth_percentile);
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
