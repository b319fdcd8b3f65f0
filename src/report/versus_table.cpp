#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/case_id.hpp"
#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"
#include "stats/between_runs.hpp"

namespace tbench {
namespace {

/// More would not fit a terminal; the rest go in a further table.
constexpr size_t kMostRivals = 3;

/// Cases that were timed in turns, with the control first.
using Group = std::vector<const Result*>;

std::vector<Group> groups_of(const Results& results) {
  std::vector<Group> groups;
  std::map<std::pair<std::string, std::string>, size_t> positions;
  for (const Result& result : results.cases) {
    if (!result.versus) continue;
    const auto key = std::pair(result.versus->control, result.execution.host.value_or(""));
    const auto [position, is_new] = positions.try_emplace(key, groups.size());
    if (is_new) groups.emplace_back();
    Group& group = groups[position->second];
    group.insert(result.id == result.versus->control ? group.begin() : group.end(), &result);
  }
  // An interrupted run may have only a part of a group.
  std::erase_if(groups,
                [](const Group& group) { return group.size() < 2 || group[0]->id != group[0]->versus->control; });
  return groups;
}

/// Splits groups that are too wide, and gathers those with the same variants.
std::vector<std::vector<Group>> tables_of(const std::vector<Group>& groups) {
  std::vector<std::vector<Group>> tables;
  std::map<std::vector<std::string>, size_t> positions;
  for (const Group& whole : groups) {
    for (size_t first = 1; first < whole.size(); first += kMostRivals) {
      Group group{whole.front()};
      group.insert(group.end(), whole.begin() + first, whole.begin() + std::min(whole.size(), first + kMostRivals));
      std::vector<std::string> labels;
      for (const Result* member : group) labels.push_back(member->versus->label);
      const auto [position, is_new] = positions.try_emplace(labels, tables.size());
      if (is_new) tables.emplace_back();
      tables[position->second].push_back(std::move(group));
    }
  }
  return tables;
}

/// A group's id is what its members' ids share.
std::vector<std::string> group_titles(const std::vector<Group>& groups) {
  Results as_cases;
  for (const Group& group : groups) {
    std::string id = group.front()->id;
    for (const Result* rival : group) id = id_without(id, differing_keys(group.front()->id, rival->id));
    as_cases.cases.push_back(
        {.id = id, .name = group.front()->versus->group, .execution = {.host = group.front()->execution.host}});
  }
  return distinct_names(as_cases, title_of);
}

/// Only where it tells something: kernels of one precision differ by this much in the order of their sums alone.
Cell deviation_cell(const Result& rival) {
  constexpr double kRoundingOfF32 = 1e-5;
  if (!rival.deviation || (*rival.deviation < kRoundingOfF32 && !rival.params.has("max_deviation"))) return {};
  return {deviation_text(*rival.deviation), rival.gate == Gate::deviation ? Tone::bad : Tone::plain, rival.deviation};
}

Row group_row(const Group& group, const std::string& title) {
  Row row{.cells = {{title}, outcome_cell(*group.front())}, .cases = group};
  for (const Result* rival : group | std::views::drop(1)) {
    row.cells.push_back(outcome_cell(*rival));
    row.cells.push_back(rival->speedup ? speedup_cell(*rival->speedup, versus_tone(*rival)) : Cell{});
    row.cells.push_back(deviation_cell(*rival));
    row.notable |= rival->status != Status::pass;
  }
  return row;
}

std::vector<Cell> mean_cells(const std::vector<Group>& groups) {
  std::vector<Cell> cells{{"geometric mean", Tone::strong}, {}};
  for (size_t member = 1; member < groups.front().size(); ++member) {
    std::vector<double> ratios;
    for (const Group& group : groups) {
      if (group[member]->speedup) ratios.push_back(group[member]->speedup->ratio);
    }
    std::string text = ratios.empty() ? "" : ratio_text(geometric_mean(ratios));
    if (!ratios.empty() && ratios.size() < groups.size())
      text += fmt::format(" ({} of {})", ratios.size(), groups.size());
    cells.emplace_back();
    cells.push_back({text, Tone::strong});
    cells.emplace_back();
  }
  return cells;
}

Section versus_section(const std::vector<Group>& groups) {
  const std::string& control = groups.front().front()->versus->label;
  Table table{.columns = {{"case"}, {control, true}}};
  for (const Result* rival : groups.front() | std::views::drop(1)) {
    table.columns.push_back({rival->versus->label, true});
    table.columns.push_back({"speed-up", true, "over the first variant, with its 99% interval; above 1x is faster"});
    table.columns.push_back({"deviation", true, "distance of the outputs from the first variant's, beside their norm"});
  }
  const std::vector<std::string> titles = group_titles(groups);
  for (size_t row = 0; row < groups.size(); ++row) table.rows.push_back(group_row(groups[row], titles[row]));
  if (groups.size() > 1) table.total = mean_cells(groups);
  drop_empty_columns(table);
  return {Topic::versus, "Versus " + control, std::move(table)};
}

}  // namespace

std::vector<Section> versus_sections(const Results& results) {
  std::vector<Section> sections;
  const auto has_speedup = [](const Group& group) {
    return std::ranges::any_of(group, [](const Result* member) { return is_rival(*member); });
  };
  for (const std::vector<Group>& groups : tables_of(groups_of(results))) {
    // With no speed-up, it would only repeat the statuses.
    if (std::ranges::any_of(groups, has_speedup)) sections.push_back(versus_section(groups));
  }
  return sections;
}

}  // namespace tbench
