#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/cells.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"

namespace tbench {

Section placement_section(const Result& result, const std::string& title) {
  Table table{.columns = {{"node"}, {"device"}, {"kernel"}, {"note"}}};
  std::map<int64_t, std::string_view> first_of_group;
  for (const Placement& placed : result.work.placement) {
    const auto [first, opens_group] = first_of_group.try_emplace(placed.group, placed.node);
    std::string note = opens_group ? "" : fmt::format("fused with {}", first->second);
    if (placed.inserted) note = "inserted";
    table.rows.push_back({{{placed.node}, {placed.device}, {placed.kernel}, {note, Tone::faint}}});
  }
  drop_empty_columns(table);
  return {Topic::nodes, "Placement of " + title, std::move(table)};
}

Section profile_section(const Result& result, const std::string& title) {
  std::vector<ProfileEntry> entries = result.work.profile;
  std::ranges::stable_sort(entries, std::greater{}, &ProfileEntry::time);

  Table table{.columns = {{"node"},
                          {"time", true},
                          {"share", true, "the kernel's part of the total time"},
                          {"so far", true, "sum of the shares down to this row"},
                          {"rate", true},
                          {"kernel"}}};
  double time = 0;
  double share = 0;
  for (const ProfileEntry& entry : entries) {
    time += entry.time;
    share += entry.share;
    table.rows.push_back({{{entry.node},
                           {value_text(entry.time, "us"), Tone::plain, entry.time},
                           percent_cell(entry.share, 1),
                           percent_cell(share, 0, Tone::faint),
                           scaled_cell(entry.time > 0 ? entry.flops / (entry.time * 1e-6) : 0, "FLOP/s"),
                           {entry.kernel, Tone::faint}}});
  }
  table.total = {{"total", Tone::strong}, {value_text(time, "us"), Tone::strong}};
  drop_empty_columns(table);
  return {Topic::nodes, "Profile of " + title, std::move(table)};
}

}  // namespace tbench
