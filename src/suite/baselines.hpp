#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "suite/draft.hpp"

namespace tbench::suite {

/// The keys of its `versus`.
std::vector<std::string> versus_keys(const Draft& draft);

/// Finds the baselines of `versus` in time that is linear in the suite's size.
class BaselineIndex {
 public:
  explicit BaselineIndex(std::span<Draft> drafts) : drafts_(drafts) {}

  /// The draft that has the very values of the `versus`, or else values that mean the same, as `padding: valid` does
  /// for `padding: 0`. Null when there is none.
  Draft* baseline_of(const Draft& draft);

 private:
  enum class Match { value, meaning };
  using Index = std::map<std::string, Draft*>;

  const Index& index_for(const std::vector<std::string>& keys, Match match);

  std::span<Draft> drafts_;
  std::map<std::pair<std::vector<std::string>, Match>, Index> indices_;
};

}  // namespace tbench::suite
