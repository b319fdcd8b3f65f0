#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tbench {

struct RankResult {
  std::string host;
  std::string device;
  /// At this rank's own pace: without the time in which it waited for the others.
  std::vector<double> values;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("device", self.device);
    field("values", self.values);
  }
};

/// The processes that ran a case.
struct Execution {
  std::optional<std::string> host;      ///< under --hosts
  std::optional<int64_t> peak_memory;   ///< resident bytes of the largest process
  std::optional<double> cpu_time;       ///< microseconds, user and system, of one run of a command
  std::optional<double> bus_bandwidth;  ///< GB/s, of an `allreduce`
  std::vector<RankResult> ranks;
  /// A command's values as its output spelt them.
  std::vector<std::string> matched;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("peak_memory", self.peak_memory);
    field("cpu_time", self.cpu_time);
    field("bus_bandwidth", self.bus_bandwidth);
    field("ranks", self.ranks);
    field("matched", self.matched);
  }
};

}  // namespace tbench
