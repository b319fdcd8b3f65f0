#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "suite/expand/expanded_case.hpp"

namespace tbench::suite {

/// The keys of its `versus`.
std::vector<std::string> versus_keys(const ExpandedCase& expanded);

/// Finds the controls of `versus` in time that is linear in the suite's size.
class ControlIndex {
 public:
  explicit ControlIndex(std::span<ExpandedCase> expanded_cases) : cases_(expanded_cases) {}

  /// The case that has the very values of the `versus`, or else values that mean the same, as `padding: valid` does
  /// for `padding: 0`. Null when there is none.
  ExpandedCase* control_of(const ExpandedCase& expanded);

 private:
  enum class Match { value, meaning };
  using Index = std::map<std::string, ExpandedCase*>;

  const Index& index_for(const std::vector<std::string>& keys, Match match);

  std::span<ExpandedCase> cases_;
  std::map<std::pair<std::vector<std::string>, Match>, Index> indices_;
};

}  // namespace tbench::suite
