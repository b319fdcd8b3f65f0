#include "suite/expand/versus.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "base/direction.hpp"
#include "suite/expand/controls.hpp"
#include "suite/expand/short_labels.hpp"

namespace tbench::suite {
namespace {

using Keys = std::vector<std::string>;

Place versus_place(const ExpandedCase& expanded) { return expanded.find("versus")->written->place; }

std::string label_of(const ExpandedCase& expanded, const Keys& keys, ShortLabels& labels) {
  Keys parts;
  for (const std::string& key : keys) {
    if (const std::optional<EntryName> name = entry_name(key)) {
      parts.push_back(fmt::format("{}={}", key, expanded.entry_label(*name).value_or("default")));
      continue;
    }
    const Setting* setting = expanded.find(key);
    const Json value = expanded.value_of(key);
    const KeyTable::Row* row = expanded.sweep->table->find(key);
    const std::string text = setting                   ? labels.of(*setting)
                             : row && !value.is_null() ? plain_text(value, *row->key)
                                                       : "default";
    parts.push_back(fmt::format("{}={}", key, text));
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

std::string control_text(const ExpandedCase& expanded) {
  Keys parts;
  for (const Setting* setting : expanded.sweep->versus) {
    // The line of an entry is that of a mapping, `{BATCH: 1}`.
    const size_t start = setting->entry.empty() ? 0 : flow_scalar(setting->entry).size() + 3;
    const std::string value = setting->yaml.substr(start, setting->yaml.size() - start - (start > 0 ? 1 : 0));
    parts.push_back(fmt::format("{}: {}", flow_scalar(setting->name()), value));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

Keys gates_of(const ExpandedCase& member) {
  Keys gates;
  for (const std::string_view key : kVersusGates) {
    if (member.made.params.has(key)) gates.push_back(fmt::format("{}: {}", key, member.find(key)->yaml));
  }
  return gates;
}

/// A gate that failed is seen again only beside the control.
std::string reproduction_with(const ExpandedCase& member, const ExpandedCase& control) {
  Keys shared, mine, theirs = assignments_of(control);
  for (std::string& assignment : assignments_of(member)) {
    (std::erase(theirs, assignment) > 0 ? shared : mine).push_back(std::move(assignment));
  }
  shared.push_back(fmt::format("each: [{{{}}}, {{{}}}]", fmt::join(theirs, ", "), fmt::join(mine, ", ")));
  return fmt::format("{{{}, versus: {{{}}}, {}}}", fmt::join(shared, ", "), control_text(member),
                     fmt::join(gates_of(member), ", "));
}

/// A command's unit, and which way is better.
std::pair<std::string, std::string> scale_of(const Params& params) {
  if (!params.has("metric")) return {"us", "lower"};
  const Params metric = params.mapping("metric");
  return {metric.text("unit"), metric.has("better") ? metric.text("better") : ""};
}

/// Why the two cannot be timed in turns, or nothing.
std::string obstacle(const ExpandedCase& member, const ExpandedCase& control) {
  if (member.made.params.text("scope") != control.made.params.text("scope")) {
    return "cases that differ in `scope` cannot be raced; run them separately, and use `tbench compare --ignore scope`";
  }
  if (member.made.params.json()["versus"].value("device", "") == "cuda:each") {
    return "cuda:each is several cases; name one device as the control";
  }
  const Params& params = member.made.params;
  if (scale_of(params) != scale_of(control.made.params)) {
    return "values in different units have no ratio; give each `metric` the same `unit` and `better`";
  }
  if (params.has("max_regression") && scale_of(params).second.empty()) {
    return fmt::format("`max_regression` cannot judge this case: {}", kUnknownDirection);
  }
  if (member.made.is_command() && params.has("max_regression") &&
      std::min(params.integer("repeats"), control.made.params.integer("repeats")) < 2) {
    return "one run of each command cannot tell a slowdown from noise; `max_regression` needs 2 `repeats` or more";
  }
  return "";
}

void form_group(ExpandedCase& control, const std::vector<ExpandedCase*>& others, Mistakes& mistakes) {
  Keys keys;
  for (const ExpandedCase* member : others) {
    for (std::string& key : versus_keys(*member)) {
      if (std::ranges::count(keys, key) == 0) keys.push_back(std::move(key));
    }
  }
  const std::string group = name_of(control, keys);
  ShortLabels labels;
  labels.add(control.settings);
  for (const ExpandedCase* member : others) labels.add(member->settings);
  std::map<std::string, int> uses;
  const auto enrol = [&](ExpandedCase& expanded) {
    std::string label = label_of(expanded, keys, labels);
    if (const int use = ++uses[label]; use > 1) label += fmt::format(" #{}", use);
    if (expanded.made.versus) {
      mistakes.add(versus_place(expanded), "versus",
                   "this case has a control and is another's control too; give them all the same `versus`");
    }
    expanded.made.versus = Versus{control.made.id, group, std::move(label), keys};
  };
  enrol(control);
  for (ExpandedCase* member : others) {
    enrol(*member);
    if (const auto why = obstacle(*member, control); !why.empty()) mistakes.add(versus_place(*member), "versus", why);
    if (!gates_of(*member).empty()) member->made.reproduce = reproduction_with(*member, control);
  }
}

}  // namespace

void group_variants(std::span<ExpandedCase> expanded_cases, const std::set<size_t>& incomplete, Mistakes& mistakes) {
  ControlIndex index(expanded_cases);
  std::map<ExpandedCase*, std::vector<ExpandedCase*>> groups;
  for (ExpandedCase& expanded : expanded_cases) {
    if (expanded.sweep->versus.empty() || incomplete.contains(expanded.entry)) continue;
    if (ExpandedCase* control = index.control_of(expanded)) {
      std::vector<ExpandedCase*>& others = groups[control];
      if (control != &expanded) others.push_back(&expanded);
    } else {
      mistakes.add(versus_place(expanded), "versus",
                   fmt::format("no case has {{{}}} and is otherwise like {}; add that value to the sweep",
                               control_text(expanded), shown(expanded.made.name)));
    }
  }
  std::set<size_t> compared_entries;
  for (const auto& [control, others] : groups) {
    if (others.empty()) continue;
    form_group(*control, others, mistakes);
    compared_entries.insert(control->entry);
  }
  for (const auto& [control, others] : groups) {
    if (compared_entries.contains(control->entry) || control->made.versus) continue;
    if (!control->sweep->find("versus")->written_key.is_own()) continue;
    mistakes.add(versus_place(*control), "versus",
                 fmt::format("no case differs from the control in {} alone; sweep over another value too",
                             fmt::join(versus_keys(*control), " and ")));
  }
}

}  // namespace tbench::suite
