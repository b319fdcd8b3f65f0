#include "suite/expand/filters.hpp"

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

void apply_filters(std::span<const std::string> globs, std::vector<ExpandedCase>& expanded_cases) {
  if (globs.empty()) return;
  std::set<std::string> kept, controls;
  for (const ExpandedCase& expanded : expanded_cases) {
    const Case& each = expanded.made;
    if (std::ranges::none_of(globs, [&](const std::string& glob) { return matches(glob, each); })) continue;
    kept.insert(each.id);
    if (each.versus && !each.is_control()) controls.insert(each.versus->control);
  }
  std::erase_if(expanded_cases, [&](const ExpandedCase& expanded) {
    return !kept.contains(expanded.made.id) && !controls.contains(expanded.made.id);
  });
  for (ExpandedCase& expanded : expanded_cases) {
    if (expanded.made.is_control() && !controls.contains(expanded.made.id)) expanded.made.versus.reset();
  }
}

void refuse_idle_filters(std::span<const std::string> globs, std::span<const ExpandedCase> expanded_cases) {
  for (const std::string& glob : globs) {
    if (std::ranges::any_of(expanded_cases, [&](const ExpandedCase& expanded) { return matches(glob, expanded.made); }))
      continue;
    throw UsageError("--filter {} matches no case; it must match a whole name or id, such as {}, so try {}",
                     shown(glob), shown(expanded_cases.front().made.name), shown("*" + glob + "*"));
  }
}

}  // namespace tbench::suite
