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

/// A file that a case read, as it was then.
struct InputFile {
  std::string place;  ///< where the case names it, such as `data.x` or `command[1]`; a path could hold a secret
  std::string fingerprint;

  static void fields(auto& self, auto&& field) {
    field("place", self.place);
    field("fingerprint", self.fingerprint);
  }
};

/// The processes that ran a case.
struct Execution {
  std::optional<std::string> host;      ///< under --hosts
  std::optional<int64_t> peak_memory;   ///< resident bytes of the largest process
  std::optional<double> cpu_time;       ///< microseconds, user and system, of one run of a command
  std::optional<double> bus_bandwidth;  ///< GB/s, of an `allreduce`
  /// The most processes that had a GPU of the case open while it was timed, tbench's own included.
  std::optional<int64_t> gpu_processes;
  std::vector<RankResult> ranks;
  /// A command's values as its output spelt them.
  std::vector<std::string> matched;
  std::vector<InputFile> input_files;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("peak_memory", self.peak_memory);
    field("cpu_time", self.cpu_time);
    field("bus_bandwidth", self.bus_bandwidth);
    field("gpu_processes", self.gpu_processes);
    field("ranks", self.ranks);
    field("matched", self.matched);
    field("input_files", self.input_files);
  }
};

}  // namespace tbench
