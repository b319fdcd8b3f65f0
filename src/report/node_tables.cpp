#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/cells.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

/// The slowest first. The two titles are for each entry's `node` and `kernel`.
Table profile_table(std::vector<ProfileEntry> entries, const std::string& first, const std::string& last) {
  std::ranges::stable_sort(entries, std::greater{}, &ProfileEntry::time);
  Table table{.columns = {{first},
                          {"time", true},
                          {"share", true, "the kernel's part of the total time"},
                          {"so far", true, "sum of the shares down to this row"},
                          {"rate", true},
                          {last}}};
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
  return table;
}

}  // namespace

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
  return {Topic::nodes, "Profile of " + title, profile_table(result.work.profile, "node", "kernel")};
}

Section op_profile_section(const Result& result, const std::string& title) {
  std::map<std::string, std::pair<ProfileEntry, size_t>> by_op;
  for (const ProfileEntry& entry : result.work.profile) {
    auto& [sum, count] = by_op[entry.op];
    sum = {entry.op, fmt::to_string(++count), sum.time + entry.time, sum.share + entry.share, sum.flops + entry.flops};
  }
  // The profiles of version 1 name no ops.
  if (by_op.size() == result.work.profile.size() || by_op.contains("")) return {Topic::nodes};
  std::vector<ProfileEntry> sums;
  sums.reserve(by_op.size());
  for (const auto& [op, summed] : by_op) sums.push_back(summed.first);
  return {Topic::nodes, "By type of op, in " + title, profile_table(std::move(sums), "op", "kernels")};
}

}  // namespace tbench
