#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tbench {

struct RankResult {
  std::string host;
  std::string device;
  std::vector<double> values;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("device", self.device);
    field("values", self.values);
  }
};

/// The processes that ran a case.
struct Execution {
  std::optional<std::string> host;     ///< under --hosts
  std::optional<int64_t> peak_memory;  ///< resident bytes
  std::vector<RankResult> ranks;
  /// A command's values as its output spelt them.
  std::vector<std::string> matched;

  static void fields(auto& self, auto&& field) {
    field("host", self.host);
    field("peak_memory", self.peak_memory);
    field("ranks", self.ranks);
    field("matched", self.matched);
  }
};

}  // namespace tbench
