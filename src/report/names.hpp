#pragma once

// Names that tell cases apart: for people, and for CI systems, which keep only one of the results that share a name.

#include <functional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// How a format writes a case's title.
using Spelling = std::function<std::string(const Result& result, const std::string& name)>;

/// A name for each case, no two alike. Those that would share one get their ids in it, so that each keeps its name
/// when the suite is put in another order. `spell` is by default the name with the host.
std::vector<std::string> distinct_names(std::span<const Result* const> cases, const Spelling& spell = {});
std::vector<std::string> distinct_names(const Results& results, const Spelling& spell = {});

/// The same for tables, where cases on different hosts may share a name. The cases must outlive it.
class CaseNames {
 public:
  explicit CaseNames(std::span<const Result* const> cases);
  explicit CaseNames(const Results& results);

  const std::string& name(const Result& result) const { return names_.at(&result); }
  /// With the host, where there is one.
  std::string title(const Result& result) const;

 private:
  std::unordered_map<const Result*, std::string> names_;
};

}  // namespace tbench
