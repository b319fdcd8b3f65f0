#pragma once

#include <string>
#include <string_view>

#include "base/params.hpp"

namespace tbench {

/// The `min` or `max` of a `limit`. Its normalised value is a number, or text such as "5000 us".
struct Bound {
  double value = 0;
  /// Empty for the case's own. Any time is in `us`.
  std::string unit;

  bool is_time() const { return unit == "us"; }
};

Json normalised(const Bound& bound);
Bound bound_in(const Params& limit, std::string_view side);

}  // namespace tbench
