#include "results/matching.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "base/case_id.hpp"
#include "base/error.hpp"

namespace tbench {
namespace {

bool has_hosts(const Results& results) {
  return std::ranges::any_of(results.cases, [](const Result& result) { return result.execution.host.has_value(); });
}

class Matcher {
 public:
  Matcher(const Results& base, const Results& other)
      : base_(base), both_have_hosts_(has_hosts(base) && has_hosts(other)) {
    for (const Result& after : other.cases) pairs_.push_back({.after = &after});
  }

  /// Cases that differ only in their id's `#2` change their ids when one of them is added or removed.
  void match_twins_by_name() {
    const auto twin_key = [&](const Result& result) {
      std::string key = key_of(result, {});
      const size_t ordinal = std::min(result.id.find('#'), result.id.size());
      return key.erase(ordinal, result.id.size() - ordinal) + '\n' + result.name;
    };
    std::multimap<std::string, const Result*> free;
    for (const Result& before : base_.cases) free.emplace(twin_key(before), &before);
    for (CaseComparison& pair : pairs_) {
      const auto [first, end] = free.equal_range(twin_key(*pair.after));
      if (first == end) continue;
      taken_.insert(pair.before = first->second);
      free.erase(first);
    }
  }

  /// Gives each unpaired case the first match that is still free, or else the first: one base may serve several.
  void match(std::span<const std::string> ignore) {
    std::unordered_map<std::string, std::vector<const Result*>> candidates;
    for (const Result& before : base_.cases) candidates[key_of(before, ignore)].push_back(&before);
    for (CaseComparison& pair : pairs_) {
      const auto found = pair.before ? candidates.end() : candidates.find(key_of(*pair.after, ignore));
      if (found == candidates.end()) continue;
      const auto free = std::ranges::find_if(found->second, [&](const Result* each) { return !taken_.contains(each); });
      pair.before = free == found->second.end() ? found->second.front() : *free;
      taken_.insert(pair.before);
    }
  }

  bool found_any() const { return !taken_.empty(); }

  std::vector<CaseComparison> finish() && {
    for (const Result& before : base_.cases) {
      if (!taken_.contains(&before)) pairs_.push_back({.before = &before});
    }
    return std::move(pairs_);
  }

 private:
  std::string key_of(const Result& result, std::span<const std::string> ignore) const {
    const std::string id = ignore.empty() ? result.id : id_without(result.id, ignore);
    const bool by_host = both_have_hosts_ && std::ranges::find(ignore, "host") == ignore.end();
    return by_host ? id + '\n' + result.execution.host.value_or("") : id;
  }

  const Results& base_;
  bool both_have_hosts_;
  std::vector<CaseComparison> pairs_;
  std::unordered_set<const Result*> taken_;
};

/// Looks for a key whose being ignored would give a match.
std::string remedy(const Results& base, const Results& other, std::span<const std::string> ignore) {
  std::set<std::string> keys{"host"};
  for (const Results* results : {&base, &other}) {
    for (std::string& key : results->cases.front().params.keys()) keys.insert(std::move(key));
  }
  for (const std::string_view names_the_work : {"op", "model", "expr", "graph", "function", "command"})
    keys.erase(std::string(names_the_work));
  for (const std::string& key : keys) {
    std::vector<std::string> wider(ignore.begin(), ignore.end());
    wider.push_back(key);
    Matcher matcher(base, other);
    matcher.match(wider);
    if (matcher.found_any()) return fmt::format("They differ in `{0}`: add --ignore {0} to match across it", key);
  }
  return "Compare runs of one suite, or match across the keys that differ with --ignore KEY";
}

}  // namespace

std::vector<CaseComparison> match_cases(const Results& base, const Results& other,
                                        std::span<const std::string> ignore) {
  if (base.cases.empty() || other.cases.empty()) {
    throw UsageError("no case in common: the {} has no case at all", base.cases.empty() ? "first" : "second");
  }
  Matcher matcher(base, other);
  matcher.match_twins_by_name();
  matcher.match({});
  if (!ignore.empty()) matcher.match(ignore);
  if (!matcher.found_any()) {
    throw UsageError("no case in common: the first has {}, and the second {}. {}", base.cases.front().id,
                     other.cases.front().id, remedy(base, other, ignore));
  }
  return std::move(matcher).finish();
}

void explain_changed_ids(std::span<CaseComparison> pairs) {
  std::unordered_map<std::string_view, const Result*> added;
  for (const CaseComparison& pair : pairs) {
    if (!pair.before) added.emplace(pair.after->name, pair.after);
  }
  for (CaseComparison& pair : pairs) {
    if (pair.after) continue;
    const auto namesake = added.find(pair.before->name);
    if (namesake == added.end()) continue;
    const std::vector<std::string> keys = differing_keys(pair.before->id, namesake->second->id);
    if (keys.empty()) continue;
    pair.causes.push_back(fmt::format("a new case of this name differs in {}; --ignore {} matches across that",
                                      fmt::join(keys, ", "), fmt::join(keys, ",")));
  }
}

}  // namespace tbench
