#include "suite/expand/expanded_case.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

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

void choose_name_parts(ExpandedCase& expanded, const std::set<std::string_view>& varying) {
  const Sweep& sweep = *expanded.sweep;
  const Sweep::Axis* name = sweep.find("name");
  const bool has_subject = sweep.table->kind != Kind::graph && sweep.table->kind != Kind::command;
  expanded.stem = name          ? expanded.find("name")
                  : has_subject ? expanded.find(kind_key(sweep.table->kind).name)
                                : nullptr;
  // A row's own name says which row it is, so only sweeps add to it.
  const bool names_a_row = name && name->written_key.precedence == WrittenKey::kRow;
  for (const Setting* setting : expanded.settings) {
    const std::string_view key = setting->key->name;
    const Yaml* written = sweep.find(key)->written_key.written.value;
    const bool is_swept = written != setting->written && written->items.size() > 1;
    if (setting != expanded.stem && key != "versus" && varying.contains(key) && (is_swept || !names_a_row)) {
      expanded.varying.push_back(setting);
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
  for (const Setting* setting : expanded.sweep->versus) params["versus"][setting->key->name] = setting->value;
  if (table.kind == Kind::command) params["method"] = "plain";
  return Params(std::move(params));
}

std::string origin_of(const Place& place) {
  return place.source->name == "--case" ? place.source->name : fmt::format("{}:{}", place.source->name, place.line);
}

}  // namespace

const Setting* ExpandedCase::find(std::string_view key) const {
  const auto found = std::ranges::find_if(settings, [&](const Setting* setting) { return setting->key->name == key; });
  return found == settings.end() ? nullptr : *found;
}

Json ExpandedCase::value_of(std::string_view key) const {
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
  for (ExpandedCase& expanded : expanded_cases) {
    choose_name_parts(expanded, varying);
    expanded.made.name = name_of(expanded);
    expanded.made.params = params_of(expanded);
    expanded.made.origin = origin_of(expanded.sweep->place);
    expanded.made.reproduce = fmt::format("{{{}}}", fmt::join(assignments_of(expanded), ", "));
  }
  return expanded_cases;
}

std::string name_of(const ExpandedCase& expanded, std::span<const std::string> left_out) {
  const auto is_left_out = [&](const Setting* setting) { return std::ranges::count(left_out, setting->key->name) > 0; };
  std::string name = expanded.stem ? expanded.stem->label : std::string(expanded.sweep->table->subject);
  if (expanded.stem && is_left_out(expanded.stem)) name = expanded.stem->key->name;
  for (const Setting* setting : expanded.varying) {
    if (is_left_out(setting)) continue;
    // An unnamed command or graph starts with its key already.
    if (expanded.stem || name != setting->key->name) name += fmt::format("_{}", setting->key->name);
    name += "_" + setting->label;
  }
  return name;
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
