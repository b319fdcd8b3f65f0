#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/params.hpp"
#include "run/command/printed_number.hpp"

namespace re2 {
class RE2;
}

namespace tbench {

/// Finds a case's `metric` in the output of one run of its command, in bounded memory.
class MetricReader {
 public:
  explicit MetricReader(const Params& metric);
  ~MetricReader();

  /// Takes the output in pieces of any size.
  void read(std::string_view output);
  /// At the output's end. Throws an Error if there is no value, or if it is not surely one finite number.
  PrintedNumber finish();

 private:
  void read_lines(std::string_view output);
  void take(std::string_view line, std::string_view group);
  void accumulate(PrintedNumber number);
  bool asks_for(std::string_view line, std::string_view group, std::string_view piece) const;

  std::unique_ptr<re2::RE2> line_pattern_;
  /// Matches wherever `line_pattern_` matches a line, so that most of a log is passed over in large pieces.
  std::unique_ptr<re2::RE2> block_pattern_;
  std::string pick_;    ///< empty for a match by its number
  int64_t wanted_ = 1;  ///< that number, after those skipped
  int64_t skip_ = 0;
  DecimalMark decimal_ = DecimalMark::unknown;

  std::string unfinished_line_;
  int64_t matches_ = 0;
  PrintedNumber picked_;
  double sum_ = 0;
  std::vector<double> values_;
  std::optional<std::string> failure_;
};

}  // namespace tbench
