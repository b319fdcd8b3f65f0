#include "suite/expand/expanded_case.hpp"

#include "workloads/language/language_model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "suite/expand/figures.hpp"
#include "suite/expand/short_labels.hpp"

namespace tbench::suite {
namespace {

using Ordered = std::pair<std::vector<int>, ExpandedCase>;

/// Steps to the next point of the sweep; false after the last.
bool advance(std::vector<size_t>& indices, const Sweep& sweep) {
  for (size_t axis = indices.size(); axis-- > 0;) {
    if (++indices[axis] < sweep.axes[axis].values.size()) return true;
    indices[axis] = 0;
  }
  return false;
}

/// A sweep over `pass` takes `learning_rate`, but only some of its points do.
bool is_idle(std::string_view key, const ExpandedCase& expanded) {
  return key == "learning_rate" && !(expanded.find("pass") && expanded.find("pass")->value == "train");
}

void add_points(const Sweep& sweep, size_t entry, std::vector<Ordered>& points) {
  std::vector<size_t> indices(sweep.axes.size());
  do {
    Ordered point{sweep.order, {&sweep, entry}};
    auto& [order, expanded] = point;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      order[sweep.axes[axis].position] += indices[axis];
      expanded.settings.push_back(sweep.axes[axis].values[indices[axis]]);
    }
    // Where `pass` is swept too, the passes that don't train come once, whatever the learning rates.
    if (const Setting* rate = expanded.find("learning_rate"); rate && is_idle(rate->key->name, expanded)) {
      if (rate != sweep.find("learning_rate")->values.front()) continue;
      std::erase(expanded.settings, rate);
    }
    points.push_back(std::move(point));
  } while (advance(indices, sweep));
}

/// The keys whose value is not the same in all cases that take them.
std::set<std::string_view> varying_keys(std::span<const ExpandedCase> expanded_cases) {
  std::set<std::string_view> written_key, varying;
  for (const ExpandedCase& expanded : expanded_cases) {
    for (const Setting* setting : expanded.settings) written_key.insert(setting->key->name);
  }
  for (const std::string_view key : written_key) {
    const Json* first = nullptr;
    for (const ExpandedCase& expanded : expanded_cases) {
      const Setting* setting = expanded.find(key);
      const KeyTable::Row* row = setting ? nullptr : expanded.sweep->table->find(key);
      if (!setting && (!row || is_idle(key, expanded))) continue;
      const Json& value = setting ? setting->identity : row->fallback;
      if (!first) first = &value;
      if (value != *first) varying.insert(key);
    }
  }
  return varying;
}

/// The same for the entries, such as `env.BATCH`, of the keys that are named by entry.
std::set<std::string> varying_entries(std::span<const ExpandedCase> expanded_cases) {
  std::map<std::string, std::pair<Json, size_t>> first_and_count;
  std::set<std::string> varying;
  for (const ExpandedCase& expanded : expanded_cases) {
    for (const Setting* setting : expanded.settings) {
      if (!expanded.sweep->find(setting->key->name)->by_entry) continue;
      for (const auto& item : setting->identity.items()) {
        const std::string name = fmt::format("{}.{}", setting->key->name, item.key());
        auto& [first, count] = first_and_count.try_emplace(name, item.value(), 0).first->second;
        count += first == item.value();
      }
    }
  }
  for (const auto& [name, seen] : first_and_count) {
    if (seen.second < expanded_cases.size()) varying.insert(name);
  }
  return varying;
}

void add_entry_parts(ExpandedCase& expanded, const Setting& setting, const std::set<std::string>& varying) {
  for (const auto& item : setting.identity.items()) {
    const std::string name = fmt::format("{}.{}", setting.key->name, item.key());
    if (varying.contains(name)) expanded.varying.push_back({name, plain_text(item.value(), *setting.key)});
  }
}

void choose_name_parts(ExpandedCase& expanded, const std::set<std::string_view>& varying,
                       const std::set<std::string>& entries, ShortLabels& labels) {
  const Sweep& sweep = *expanded.sweep;
  const Sweep::Axis* name = sweep.find("name");
  const bool has_subject = sweep.table->kind != Kind::graph && sweep.table->kind != Kind::command;
  expanded.stem = name          ? expanded.find("name")
                  : has_subject ? expanded.find(kind_key(sweep.table->kind).name)
                                : nullptr;
  expanded.stem_label = expanded.stem ? labels.of(*expanded.stem) : std::string(sweep.table->subject);
  // A row's own name says which row it is, so only sweeps add to it.
  const bool names_a_row = name && name->written_key.precedence == WrittenKey::kRow;
  for (const Setting* setting : expanded.settings) {
    const std::string_view key = setting->key->name;
    const Sweep::Axis& axis = *sweep.find(key);
    const bool is_swept = axis.values.size() > 1 || (setting->written != axis.written_key.written.value &&
                                                     axis.written_key.written.value->items.size() > 1);
    if (setting == expanded.stem || key == "versus" || !varying.contains(key) || (names_a_row && !is_swept)) continue;
    if (!sweep.figure.empty() && is_key_of_figure(key) && !is_swept) continue;
    if (axis.by_entry) {
      add_entry_parts(expanded, *setting, entries);
    } else {
      expanded.varying.push_back({std::string(key), labels.of(*setting)});
    }
  }
}

Params params_of(const ExpandedCase& expanded) {
  const KeyTable& table = *expanded.sweep->table;
  Json params = Json::object();
  auto& members = params.get_ref<Json::object_t&>();
  members.reserve(table.rows.size());
  for (const auto& [key, effect, fallback] : table.rows) {
    if (key->name == "name" || is_idle(key->name, expanded)) continue;
    const Setting* setting = expanded.find(key->name);
    Json value = setting ? setting->value : fallback;
    if (!setting && !key->default_from.empty()) value = derived_default(*key, params.at(key->default_from));
    if (!value.is_null() || !fallback.is_null()) members.emplace_back(key->name, std::move(value));
  }
  for (const Setting* setting : expanded.sweep->versus)
    params["versus"][setting->name()] = setting->entry.empty() ? setting->value : setting->value.at(setting->entry);
  if (params.value("phase", "") == "decode" && !expanded.find("tokens")) params["tokens"] = kDecodedTokens;
  // A later token takes longer, so a repeat is the whole loop.
  if (params.value("phase", "") == "decode" && !expanded.find("time") &&
      !params.value("iterations", Json()).is_number())
    params["iterations"] = params["tokens"];
  if (table.kind == Kind::command) params["method"] = "plain";
  return Params(std::move(params));
}

Figure figure_of(const ExpandedCase& expanded) {
  const Sweep& sweep = *expanded.sweep;
  const Place& row = sweep.place;
  std::string runs = fmt::format("{} {}:{}", expanded.entry, row.line, row.column);
  for (const Setting* setting : expanded.settings) {
    if (!is_key_of_figure(setting->key->name)) runs += fmt::format("\n{}: {}", setting->key->name, setting->yaml);
  }
  return {sweep.figure, std::move(runs)};
}

std::string origin_of(const Place& place) {
  return place.source->name == "--case" ? place.source->name : fmt::format("{}:{}", place.source->name, place.line);
}

}  // namespace

const Setting* ExpandedCase::find(std::string_view key) const {
  const auto found = std::ranges::find_if(settings, [&](const Setting* setting) { return setting->key->name == key; });
  return found == settings.end() ? nullptr : *found;
}

std::optional<std::string> ExpandedCase::entry_label(EntryName name) const {
  const Setting* setting = find(name.key);
  if (!setting || !setting->identity.contains(name.entry)) return std::nullopt;
  return plain_text(setting->identity[name.entry], *setting->key);
}

Json ExpandedCase::value_of(std::string_view key) const {
  if (const auto name = entry_name(key)) return entry_label(*name) ? find(name->key)->value[name->entry] : Json();
  return key == "name" && find(key) ? find(key)->value : made.params.json().value(key, Json());
}

std::vector<ExpandedCase> expand_sweeps(std::span<const Sweep> sweeps, size_t entry) {
  std::vector<Ordered> points;
  for (const Sweep& sweep : sweeps) add_points(sweep, entry, points);
  std::ranges::stable_sort(points, {}, &Ordered::first);
  std::vector<ExpandedCase> expanded_cases;
  expanded_cases.reserve(points.size());
  for (Ordered& point : points) expanded_cases.push_back(std::move(point.second));

  const std::set<std::string_view> varying = varying_keys(expanded_cases);
  const std::set<std::string> entries = varying_entries(expanded_cases);
  ShortLabels labels;
  for (const ExpandedCase& expanded : expanded_cases) labels.add(expanded.settings);
  for (ExpandedCase& expanded : expanded_cases) {
    choose_name_parts(expanded, varying, entries, labels);
    expanded.made.entry = entry;
    expanded.made.name = name_of(expanded);
    expanded.made.params = params_of(expanded);
    if (!expanded.sweep->figure.empty()) expanded.made.figure = figure_of(expanded);
    expanded.made.origin = origin_of(expanded.sweep->place);
    expanded.made.reproduce = fmt::format("{{{}}}", fmt::join(assignments_of(expanded), ", "));
  }
  return expanded_cases;
}

std::string name_of(const ExpandedCase& expanded, std::span<const std::string> left_out) {
  const auto is_left_out = [&](std::string_view key) { return std::ranges::count(left_out, key) > 0; };
  std::string name = expanded.stem_label;
  if (expanded.stem && is_left_out(expanded.stem->key->name)) name = expanded.stem->key->name;
  for (const auto& [key, label] : expanded.varying) {
    const std::optional<EntryName> dotted = entry_name(key);
    if (is_left_out(key) || (dotted && is_left_out(dotted->key))) continue;
    // An unnamed command or graph starts with its key already.
    if (expanded.stem || name != key) name += fmt::format("_{}", dotted ? dotted->entry : key);
    name += "_" + label;
  }
  return expanded.sweep->figure.empty() ? name : fmt::format("{}.{}", name, expanded.sweep->figure);
}

std::vector<std::string> assignments_of(const ExpandedCase& expanded) {
  std::vector<std::string> assignments;
  for (const KeyTable::Row& row : expanded.sweep->table->rows) {
    const Setting* setting = expanded.find(row.key->name);
    if (!setting || row.key->name == "versus" || std::ranges::count(kVersusGates, row.key->name) > 0) continue;
    assignments.push_back(fmt::format("{}: {}", row.key->name, setting->yaml));
  }
  return assignments;
}

}  // namespace tbench::suite
