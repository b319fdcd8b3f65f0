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

/// What timing a case gave, before any verdict.
struct Measurement {
  std::vector<double> values;  ///< one for each repeat, in the case's unit
  std::string method;
  std::optional<double> plain_average;
  std::optional<double> set_aside;
  int64_t iterations = 0;  ///< in the first repeat
  Samples samples;

  static void fields(auto& self, auto&& field) {
    field("values", self.values);
    field("method", self.method);
    field("plain_average", self.plain_average);
    field("set_aside", self.set_aside);
    field("iterations", self.iterations);
    field("samples", self.samples);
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
