#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/acceptance.hpp"
#include "results/drift.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

Cell clocks_cell(const std::vector<LapStretch>& stretches) {
  if (!std::ranges::all_of(stretches, [](const LapStretch& stretch) { return stretch.clock.has_value(); })) return {};
  const double lowest = *std::ranges::min(stretches, {}, &LapStretch::clock).clock;
  return {fmt::format("{:.2f} to {:.2f} GHz", *stretches.front().clock, lowest), Tone::plain, lowest};
}

Row laps_row(const Result& result, const std::string& title) {
  const std::vector<LapStretch> stretches = stretches_of(result);
  const auto value_cell = [&](const LapStretch& stretch) {
    return Cell{value_text(stretch.average, result.unit), Tone::plain, stretch.average};
  };
  Row row{.cells = {{title},
                    {std::to_string(result.laps.size()), Tone::plain, result.laps.size()},
                    value_cell(stretches.front())},
          .cases = {&result},
          .notable = result.gate == Gate::drift};
  if (stretches.size() == 1) return row;
  std::vector<double> speeds;
  speeds.reserve(stretches.size());
  for (const LapStretch& stretch : stretches)
    speeds.push_back((result.better == Better::higher ? 1 : -1) * std::log(stretch.average));
  const LapStretch worst = *std::ranges::max_element(stretches.begin() + 1, stretches.end(), {}, &LapStretch::slowdown);
  row.cells.insert(row.cells.end(), {value_cell(stretches.back()),
                                     {change_text(1 / (1 + worst.slowdown)),
                                      row.notable ? tone_of(result.status) : Tone::plain, worst.slowdown},
                                     {clock_text(worst.at), Tone::plain, worst.at},
                                     clocks_cell(stretches),
                                     {sparkline(speeds)}});
  return row;
}

}  // namespace

Section acceptance_section(const Results& results, const Comparison* gate) {
  static constexpr Tone kTones[] = {Tone::good, Tone::doubtful, Tone::bad};
  Table table{.columns = {{"host"}, {"verdict"}, {"CPU"}, {"cores", true}, {"memory", true}, {"why"}}};
  for (const Acceptance& host :
       gate ? acceptance_of(results, gate->base, gate->options.ignore) : acceptance_of(results)) {
    const auto decision = static_cast<size_t>(host.decision);
    table.rows.push_back({.cells = {{host.host},
                                    {std::string(enum_names(host.decision)[decision]), kTones[decision]},
                                    {host.cpu},
                                    {host.cores ? fmt::format("{:g}", *host.cores) : ""},
                                    scaled_cell(host.memory, "B"),
                                    {host.reason}},
                          .notable = host.decision != Decision::accepted});
  }
  return {.topic = Topic::answer, .table = std::move(table)};
}

Section laps_section(const Results& results) {
  if (std::ranges::all_of(results.cases, [](const Result& result) { return result.laps.empty(); }))
    return {Topic::laps};
  Table table{.columns = {{"case"},
                          {"laps", true},
                          {"at first", true, "median of the first three laps"},
                          {"at the end", true},
                          {"drift", true, "change in time from the start to the slowest stretch of three or more laps"},
                          {"from", true},
                          {"clock", false, "at the start, and at its lowest"},
                          {"speed"}}};
  const CaseNames names(results);
  for (const Result& result : results.cases) {
    if (!result.laps.empty()) table.rows.push_back(laps_row(result, names.title(result)));
  }
  drop_empty_columns(table);
  return {Topic::laps, "Over time", std::move(table)};
}

}  // namespace tbench
