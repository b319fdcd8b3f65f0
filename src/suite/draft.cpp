#include "suite/draft.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace tbench::suite {
namespace {

using Ordered = std::pair<std::vector<int>, Draft>;

/// Steps to the next point of the grid; false after the last.
bool advance(std::vector<size_t>& indices, const Grid& grid) {
  for (size_t axis = indices.size(); axis-- > 0;) {
    if (++indices[axis] < grid.axes[axis].values.size()) return true;
    indices[axis] = 0;
  }
  return false;
}

/// A grid that sweeps `pass` takes `learning_rate`, but only some of its points do.
bool is_idle(std::string_view key, const Draft& draft) {
  return key == "learning_rate" && !(draft.find("pass") && draft.find("pass")->value == "train");
}

void add_points(const Grid& grid, size_t entry, std::vector<Ordered>& points) {
  std::vector<size_t> indices(grid.axes.size());
  do {
    Ordered point{grid.order, {&grid, entry}};
    auto& [order, draft] = point;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      order[grid.axes[axis].position] += indices[axis];
      draft.settings.push_back(grid.axes[axis].values[indices[axis]]);
    }
    // Where `pass` is swept too, the passes that don't train come once, whatever the learning rates.
    if (const Setting* rate = draft.find("learning_rate"); rate && is_idle(rate->key->name, draft)) {
      if (rate != grid.find("learning_rate")->values.front()) continue;
      std::erase(draft.settings, rate);
    }
    points.push_back(std::move(point));
  } while (advance(indices, grid));
}

/// The keys whose value is not the same in all drafts that take them.
std::set<std::string_view> varying_keys(std::span<const Draft> drafts) {
  std::set<std::string_view> given, varying;
  for (const Draft& draft : drafts) {
    for (const Setting* setting : draft.settings) given.insert(setting->key->name);
  }
  for (const std::string_view key : given) {
    const Json* first = nullptr;
    for (const Draft& draft : drafts) {
      const Setting* setting = draft.find(key);
      const KeyTable::Row* row = setting ? nullptr : draft.grid->table->find(key);
      if (!setting && (!row || is_idle(key, draft))) continue;
      const Json& value = setting ? setting->identity : row->fallback;
      if (!first) first = &value;
      if (value != *first) varying.insert(key);
    }
  }
  return varying;
}

void choose_name_parts(Draft& draft, const std::set<std::string_view>& varying) {
  const Grid& grid = *draft.grid;
  const Grid::Axis* name = grid.find("name");
  const bool has_subject = grid.table->kind != Kind::graph && grid.table->kind != Kind::command;
  draft.stem = name ? draft.find("name") : has_subject ? draft.find(kind_key(grid.table->kind).name) : nullptr;
  // A row's own name says which row it is, so only sweeps add to it.
  const bool names_a_row = name && name->given.precedence == Given::kRow;
  for (const Setting* setting : draft.settings) {
    const std::string_view key = setting->key->name;
    const Yaml* written = grid.find(key)->given.written.value;
    const bool is_swept = written != setting->written && written->items.size() > 1;
    if (setting != draft.stem && key != "versus" && varying.contains(key) && (is_swept || !names_a_row)) {
      draft.varying.push_back(setting);
    }
  }
}

Params params_of(const Draft& draft) {
  const KeyTable& table = *draft.grid->table;
  Json params = Json::object();
  auto& members = params.get_ref<Json::object_t&>();
  members.reserve(table.rows.size());
  for (const auto& [key, effect, fallback] : table.rows) {
    if (key->name == "name" || is_idle(key->name, draft)) continue;
    const Setting* setting = draft.find(key->name);
    Json value = setting ? setting->value : fallback;
    if (!setting && !key->default_from.empty()) value = derived_default(*key, params.at(key->default_from));
    if (!value.is_null() || !fallback.is_null()) members.emplace_back(key->name, std::move(value));
  }
  for (const Setting* setting : draft.grid->versus) params["versus"][setting->key->name] = setting->value;
  if (table.kind == Kind::command) params["method"] = "plain";
  return Params(std::move(params));
}

std::string origin_of(const Place& place) {
  return place.source->name == "--case" ? place.source->name : fmt::format("{}:{}", place.source->name, place.line);
}

}  // namespace

const Setting* Draft::find(std::string_view key) const {
  const auto found = std::ranges::find_if(settings, [&](const Setting* setting) { return setting->key->name == key; });
  return found == settings.end() ? nullptr : *found;
}

Json Draft::value_of(std::string_view key) const {
  return key == "name" && find(key) ? find(key)->value : made.params.json().value(key, Json());
}

std::vector<Draft> drafts_of(std::span<const Grid> grids, size_t entry) {
  std::vector<Ordered> points;
  for (const Grid& grid : grids) add_points(grid, entry, points);
  std::ranges::stable_sort(points, {}, &Ordered::first);
  std::vector<Draft> drafts;
  drafts.reserve(points.size());
  for (Ordered& point : points) drafts.push_back(std::move(point.second));

  const std::set<std::string_view> varying = varying_keys(drafts);
  for (Draft& draft : drafts) {
    choose_name_parts(draft, varying);
    draft.made.name = name_of(draft);
    draft.made.params = params_of(draft);
    draft.made.origin = origin_of(draft.grid->place);
    draft.made.reproduce = fmt::format("{{{}}}", fmt::join(assignments_of(draft), ", "));
  }
  return drafts;
}

std::string name_of(const Draft& draft, std::span<const std::string> left_out) {
  const auto is_left_out = [&](const Setting* setting) { return std::ranges::count(left_out, setting->key->name) > 0; };
  std::string name = draft.stem ? draft.stem->label : std::string(draft.grid->table->subject);
  if (draft.stem && is_left_out(draft.stem)) name = draft.stem->key->name;
  for (const Setting* setting : draft.varying) {
    if (is_left_out(setting)) continue;
    // An unnamed command or graph starts with its key already.
    if (draft.stem || name != setting->key->name) name += fmt::format("_{}", setting->key->name);
    name += "_" + setting->label;
  }
  return name;
}

std::vector<std::string> assignments_of(const Draft& draft) {
  std::vector<std::string> assignments;
  for (const KeyTable::Row& row : draft.grid->table->rows) {
    const Setting* setting = draft.find(row.key->name);
    if (!setting || row.key->name == "versus" || row.key->name == "max_regression") continue;
    assignments.push_back(fmt::format("{}: {}", row.key->name, setting->yaml));
  }
  return assignments;
}

}  // namespace tbench::suite
