#pragma once

#include <map>
#include <span>
#include <string>

#include "suite/values/setting.hpp"

namespace tbench::suite {

/// What names and reports call the values of some cases. A path to a function or an interpreter is cut to what tells it
/// from the key's other values: `softmax`, or `OLD:softmax` beside `NEW:softmax`.
class ShortLabels {
 public:
  /// Those of one case. Add all cases before asking.
  void add(std::span<const Setting* const> settings);
  const std::string& of(const Setting& setting);

 private:
  std::map<const Setting*, std::string> paths_;  ///< each one's label, once it is known
};

}  // namespace tbench::suite
