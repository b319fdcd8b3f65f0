#include "suite/filters.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "suite/suite.hpp"

namespace tbench {

bool filter_selects(const std::string& glob, const std::string& name, const std::string& id) {
  const auto fits = [&](const std::string& text) {
    return glob == text || fnmatch(glob.c_str(), text.c_str(), 0) == 0;
  };
  return fits(name) || fits(id);
}

}  // namespace tbench

namespace tbench::suite {
namespace {

bool matches(const std::string& glob, const Case& each) { return filter_selects(glob, each.name, each.id); }

}  // namespace

void apply_filters(std::span<const std::string> globs, std::vector<Draft>& drafts) {
  if (globs.empty()) return;
  std::set<std::string> kept, baselines;
  for (const Draft& draft : drafts) {
    const Case& each = draft.made;
    if (std::ranges::none_of(globs, [&](const std::string& glob) { return matches(glob, each); })) continue;
    kept.insert(each.id);
    if (each.versus && !each.is_baseline()) baselines.insert(each.versus->baseline);
  }
  std::erase_if(
      drafts, [&](const Draft& draft) { return !kept.contains(draft.made.id) && !baselines.contains(draft.made.id); });
  for (Draft& draft : drafts) {
    if (draft.made.is_baseline() && !baselines.contains(draft.made.id)) draft.made.versus.reset();
  }
}

void refuse_idle_filters(std::span<const std::string> globs, std::span<const Draft> drafts) {
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(drafts, [&](const Draft& draft) { return matches(glob, draft.made); })) continue;
    throw UsageError("--filter {} matches no case; it must match a whole name or id, such as {}, so try {}",
                     shown(glob), shown(drafts.front().made.name), shown("*" + glob + "*"));
  }
}

}  // namespace tbench::suite
