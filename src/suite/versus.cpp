#include "suite/versus.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/case_id.hpp"

namespace tbench::suite {
namespace {

using Keys = std::vector<std::string>;

Keys versus_keys(const Draft& draft) {
  Keys keys;
  for (const Setting* setting : draft.grid->versus) keys.emplace_back(setting->key->name);
  return keys;
}

Place versus_place(const Draft& draft) { return draft.find("versus")->written->place; }

Json value_of(const Draft& draft, const std::string& key) {
  return key == "name" && draft.find(key) ? draft.find(key)->value : draft.made.params.json().value(key, Json());
}

/// What a draft has in common with its baseline, closest kin first: all that is written in one entry; the id within
/// one entry; the id. Each starts with `values`, which are those of `keys`.
std::array<std::string, 3> kinships(const Draft& draft, Keys keys, const Json& values) {
  if (std::ranges::count(keys, "pass") > 0) keys.emplace_back("learning_rate");
  const std::string& full_id = draft.made.id;
  const std::string id = id_without(full_id.substr(0, full_id.find('#')), keys);
  std::string written;
  for (const Setting* setting : draft.settings) {
    const std::string_view key = setting->key->name;
    if (key != "name" && std::ranges::count(keys, key) == 0) written += fmt::format("{}: {}\n", key, setting->yaml);
  }
  // The order of a mapping's keys must not count, and plain_text sorts them.
  const std::string head = plain_text(values, kind_key(Kind::op));
  return {fmt::format("{}\n{}\n{}", head, draft.entry, written), fmt::format("{}\n{} {}", head, draft.entry, id),
          fmt::format("{}\n{}", head, id)};
}

/// Finds baselines in time that is linear in the suite's size.
class BaselineIndex {
 public:
  explicit BaselineIndex(std::span<Draft> drafts) : drafts_(drafts) {}

  /// Null when there is none.
  Draft* baseline_of(const Draft& draft) {
    const Keys keys = versus_keys(draft);
    const std::map<std::string, Draft*>& index = index_for(keys);
    for (const std::string& kinship : kinships(draft, keys, draft.made.params.json()["versus"])) {
      if (const auto found = index.find(kinship); found != index.end()) return found->second;
    }
    return nullptr;
  }

 private:
  const std::map<std::string, Draft*>& index_for(const Keys& keys) {
    const auto [found, is_new] = indices_.try_emplace(keys);
    for (Draft& draft : is_new ? drafts_ : std::span<Draft>()) {
      Json values = Json::object();
      for (const std::string& key : keys) values[key] = value_of(draft, key);
      for (std::string& kinship : kinships(draft, keys, values)) found->second.try_emplace(std::move(kinship), &draft);
    }
    return found->second;
  }

  std::span<Draft> drafts_;
  std::map<Keys, std::map<std::string, Draft*>> indices_;
};

std::string label_of(const Draft& draft, const Keys& keys) {
  Keys parts;
  for (const std::string& key : keys) {
    const Setting* setting = draft.find(key);
    const Json value = value_of(draft, key);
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

/// Why the two cannot be timed in turns, or nothing.
std::string_view obstacle(const Draft& member, const Draft& baseline) {
  if (member.made.params.text("scope") != baseline.made.params.text("scope")) {
    return "cases that differ in `scope` cannot take turns; run them apart, and use `tbench compare --ignore scope`";
  }
  if (member.made.params.json()["versus"].value("device", "") == "cuda:each") {
    return "cuda:each is several cases; name one device as the baseline";
  }
  const Params& params = member.made.params;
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
