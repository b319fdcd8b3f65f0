#pragma once

// How oneDNN spells sizes, in its log and in benchdnn's lists. Each function throws a UsageError for other text.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/shape.hpp"

namespace tbench::capture {

/// Empty pieces too.
std::vector<std::string_view> pieces_between(std::string_view text, char separator);

/// Within a thousand million of 0, so that two of them can be multiplied.
int64_t size_in(std::string_view text);
double real_in(std::string_view text);

/// `2x3x4:2x4x5`.
std::vector<Shape> shapes_in(std::string_view text);

/// `mb1_ic3oc64_ih224kh7`, or the like.
class Sizes {
 public:
  /// `known` lists the keys that it may have, with spaces between. One that ends in `*` stands for the axes d, h and w.
  Sizes(std::string_view text, std::string_view known);

  std::optional<int64_t> find(const std::string& key) const;
  /// From 1. Without `otherwise` the key is required.
  int64_t get(const std::string& key, std::optional<int64_t> otherwise = std::nullopt) const;
  /// "dhw", "hw", "w" or none. Where only d or only h is given, the later axes are like it.
  const std::string& axes() const { return axes_; }
  /// The sizes that `prefix` and each axis name.
  Shape along_axes(char prefix) const;

 private:
  std::map<std::string, int64_t> values_;
  std::string axes_;
};

}  // namespace tbench::capture
