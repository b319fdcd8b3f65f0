#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/total.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

constexpr size_t kMostPortionsNamed = 5;
/// With more totals than this, their cases would bury them.
constexpr size_t kMostTotalsExplained = 4;

Cell total_time_cell(std::optional<double> microseconds) {
  return microseconds ? Cell{value_text(*microseconds, "us"), Tone::strong, microseconds}
                      : Cell{"unknown", Tone::doubtful};
}

Cell total_speedup_cell(const Total& total, double threshold) {
  return total.speedup ? speedup_cell(*total.speedup, tone_of(verdict_of_race(*total.speedup, threshold))) : Cell{};
}

/// `line_of` says what one of the first portions amounts to.
std::vector<std::string> total_details(const Total& total, bool with_portions, std::string_view lack,
                                       const auto& line_of) {
  std::vector<const Result*> cases = total.left_out;
  for (const Portion& portion : total.portions) cases.push_back(portion.result);
  const CaseNames names(cases);
  std::vector<std::string> lines;
  if (const size_t count = total.left_out.size(); count > 0) {
    lines.push_back(fmt::format("{} {}{}", lack, names.name(*total.left_out.front()),
                                count > 1 ? fmt::format(" and {} more", count - 1) : ""));
  }
  if (!with_portions || !total.time) return lines;
  for (const Portion& portion : total.portions | std::views::take(kMostPortionsNamed))
    lines.push_back(fmt::format("{}: {}", names.name(*portion.result), line_of(portion)));
  return lines;
}

Row compared_total_row(const Total& total, std::string title, double threshold, bool with_portions) {
  double moved = 0;
  for (const Portion& portion : total.portions) moved += std::abs(portion.time - portion.base_time);
  const auto line_of = [&](const Portion& portion) {
    return fmt::format("{} -> {}, {} of the change", value_text(portion.base_time, "us"),
                       value_text(portion.time, "us"),
                       percent_text(std::abs(portion.time - portion.base_time) / moved, 0));
  };
  return {{{std::move(title)},
           total_time_cell(total.base_time),
           total_time_cell(total.time),
           total_speedup_cell(total, threshold)},
          total_details(total, with_portions && moved > 0, "both sides leave out", line_of)};
}

}  // namespace

Section total_section(const Results& results) {
  Table table{.columns = {{"work"},
                          {"total", true, "count x the time of one iteration, summed over the cases that have a count"},
                          {"speed-up", true}}};
  const std::vector<Total> totals = totals_of(results);
  for (const Total& total : totals) {
    const auto line_of = [&](const Portion& portion) {
      return fmt::format("{:.0f} x {}, {} of the total", portion.count, value_text(portion.time / portion.count, "us"),
                         percent_text(portion.time / *total.time, 0));
    };
    const size_t cases = total.portions.size() + total.left_out.size();
    table.rows.push_back(
        {{{total.title().empty() ? count_text(cases, "case") : total.title()},
          total_time_cell(total.time),
          total_speedup_cell(total, CompareOptions().threshold)},
         total_details(total, totals.size() <= kMostTotalsExplained, "there is no time for", line_of)});
  }
  drop_empty_columns(table);
  return {Topic::answer, "The whole work", std::move(table)};
}

Section total_section(const Comparison& comparison) {
  Table table{.columns = {{"run"},
                          {"total of " + comparison.base_label, true},
                          {"its total", true,
                           "count x the time of one iteration, summed over the cases that both runs measured"},
                          {"speed-up", true}}};
  for (const RunComparison& run : comparison.runs) {
    const std::vector<Total> totals = totals_of(run);
    for (const Total& total : totals) {
      table.rows.push_back(compared_total_row(
          total, total.title().empty() ? run.label : run.label + " " + total.title(), comparison.options.threshold,
          totals.size() * comparison.runs.size() <= kMostTotalsExplained));
    }
  }
  return {Topic::answer, "The whole work against " + comparison.base_label, std::move(table)};
}

}  // namespace tbench
