#include "suite/versus.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/direction.hpp"
#include "suite/baselines.hpp"

namespace tbench::suite {
namespace {

using Keys = std::vector<std::string>;

Place versus_place(const Draft& draft) { return draft.find("versus")->written->place; }

std::string label_of(const Draft& draft, const Keys& keys) {
  Keys parts;
  for (const std::string& key : keys) {
    const Setting* setting = draft.find(key);
    const Json value = draft.value_of(key);
    const KeyTable::Row* row = draft.grid->table->find(key);
    const std::string text = setting                   ? setting->label
                             : row && !value.is_null() ? plain_text(value, *row->key)
                                                       : "default";
    parts.push_back(fmt::format("{}={}", key, text));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string baseline_text(const Draft& draft) {
  Keys parts;
  for (const Setting* setting : draft.grid->versus) {
    parts.push_back(fmt::format("{}: {}", setting->key->name, setting->yaml));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

/// A failed `max_regression` is seen again only beside the baseline.
std::string reproduction_with(const Draft& member, const Draft& baseline) {
  Keys shared, mine, theirs = assignments_of(baseline);
  for (std::string& assignment : assignments_of(member)) {
    (std::erase(theirs, assignment) > 0 ? shared : mine).push_back(std::move(assignment));
  }
  shared.push_back(fmt::format("each: [{{{}}}, {{{}}}]", fmt::join(theirs, ", "), fmt::join(mine, ", ")));
  return fmt::format("{{{}, versus: {{{}}}, max_regression: {}}}", fmt::join(shared, ", "), baseline_text(member),
                     member.find("max_regression")->yaml);
}

/// A command's unit, and which way is better.
std::pair<std::string, std::string> scale_of(const Params& params) {
  if (!params.has("metric")) return {"us", "lower"};
  const Params metric = params.mapping("metric");
  return {metric.text("unit"), metric.has("better") ? metric.text("better") : ""};
}

/// Why the two cannot be timed in turns, or nothing.
std::string obstacle(const Draft& member, const Draft& baseline) {
  if (member.made.params.text("scope") != baseline.made.params.text("scope")) {
    return "cases that differ in `scope` cannot take turns; run them apart, and use `tbench compare --ignore scope`";
  }
  if (member.made.params.json()["versus"].value("device", "") == "cuda:each") {
    return "cuda:each is several cases; name one device as the baseline";
  }
  const Params& params = member.made.params;
  if (scale_of(params) != scale_of(baseline.made.params)) {
    return "values in different units have no ratio; give each `metric` the same `unit` and `better`";
  }
  if (params.has("max_regression") && scale_of(params).second.empty()) {
    return fmt::format("`max_regression` cannot judge this case: {}", kUnknownDirection);
  }
  if (member.made.is_command() && params.has("max_regression") &&
      std::min(params.integer("repeats"), baseline.made.params.integer("repeats")) < 2) {
    return "one run of each command cannot show that it is surely slower; `max_regression` needs 2 `repeats` or more";
  }
  return "";
}

void form_group(Draft& baseline, const std::vector<Draft*>& others, Mistakes& mistakes) {
  Keys keys;
  for (const Draft* member : others) {
    for (std::string& key : versus_keys(*member)) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    }
  }
  const std::string group = name_of(baseline, keys);
  std::map<std::string, int> uses;
  const auto enrol = [&](Draft& draft) {
    std::string label = label_of(draft, keys);
    if (const int use = ++uses[label]; use > 1) label += fmt::format(" #{}", use);
    if (draft.made.versus) {
      mistakes.add(versus_place(draft), "versus",
                   "this case has a baseline and is another's baseline too; give them all the same `versus`");
    }
    draft.made.versus = Versus{baseline.made.id, group, std::move(label), keys};
  };
  enrol(baseline);
  for (Draft* member : others) {
    enrol(*member);
    if (const auto why = obstacle(*member, baseline); !why.empty()) mistakes.add(versus_place(*member), "versus", why);
    if (member->made.params.has("max_regression")) member->made.reproduce = reproduction_with(*member, baseline);
  }
}

}  // namespace

void group_variants(std::span<Draft> drafts, const std::set<size_t>& incomplete, Mistakes& mistakes) {
  BaselineIndex index(drafts);
  std::map<Draft*, std::vector<Draft*>> groups;
  for (Draft& draft : drafts) {
    if (draft.grid->versus.empty() || incomplete.contains(draft.entry)) continue;
    if (Draft* baseline = index.baseline_of(draft)) {
      std::vector<Draft*>& others = groups[baseline];
      if (baseline != &draft) others.push_back(&draft);
    } else {
      mistakes.add(versus_place(draft), "versus",
                   fmt::format("no case has {{{}}} and is otherwise like {}; add that value to the sweep",
                               baseline_text(draft), shown(draft.made.name)));
    }
  }
  std::set<size_t> compared_entries;
  for (const auto& [baseline, others] : groups) {
    if (others.empty()) continue;
    form_group(*baseline, others, mistakes);
    compared_entries.insert(baseline->entry);
  }
  for (const auto& [baseline, others] : groups) {
    if (compared_entries.contains(baseline->entry) || baseline->made.versus) continue;
    if (!baseline->grid->find("versus")->given.is_own()) continue;
    mistakes.add(versus_place(*baseline), "versus",
                 fmt::format("no case differs from the baseline in {} alone; sweep over another value too",
                             fmt::join(versus_keys(*baseline), " and ")));
  }
}

}  // namespace tbench::suite
