#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "report/cells.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"
#include "stats/change_points.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr size_t kSparklineWidth = 32;

/// Each bar is the median of some runs in a row, without those that were disturbed.
std::string sparkline_of(const Trend& trend) {
  std::vector<Trend::Point> points;
  std::ranges::copy_if(trend.points, std::back_inserter(points), &Trend::Point::counts);
  const size_t count = points.size(), width = std::min(count, kSparklineWidth);
  std::vector<std::vector<double>> stretches(width);
  for (size_t i = 0; i < count; ++i) {
    // With its neighbours, so that one spike does not flatten all the rest. The newest run is always shown.
    const size_t reach = i > 0 && i + 1 < count ? 1 : 0;
    for (size_t near = i - reach; near <= i + reach; ++near)
      stretches[i * width / count].push_back(std::log(points[near].at_usual_clock));
  }
  std::vector<double> heights(width);
  std::ranges::transform(stretches, heights.begin(), median);
  return sparkline(heights);
}

std::string_view direction_of(const Trend& trend, const TrendChange& change) {
  return !trend.better ? "changed" : change.speedup.ratio < 1 ? "slower" : "faster";
}

/// By the levels, and so only where a change was found.
Cell overall_cell(const Trend& trend) {
  if (trend.changes.empty()) return {};
  double ratio = 1;
  for (const TrendChange& change : trend.changes) ratio *= change.speedup.ratio;
  return {change_text(ratio), !trend.better ? Tone::plain : ratio < 1 ? Tone::bad : Tone::good, 1 / ratio};
}

Row trend_row(const History& history, const Trend& trend, const std::string& name) {
  Row row{.cells = {{trend.host ? fmt::format("{} on {}", name, *trend.host) : name}},
          .notable = !trend.changes.empty() || !trend.notes.empty()};
  if (!trend.points.empty()) {
    const auto level_cell = [&](const Trend::Point& point) {
      return Cell{value_text(point.level, trend.unit), Tone::plain, point.level};
    };
    row.cells.insert(row.cells.end(), {{sparkline_of(trend)},
                                       {std::to_string(trend.points.size()), Tone::plain, trend.points.size()},
                                       level_cell(trend.points.front()),
                                       level_cell(trend.points.back()),
                                       overall_cell(trend)});
  }
  for (const TrendChange& change : trend.changes) {
    row.details.push_back(change_line(history, trend, change));
    for (const std::string& cause : change.causes) row.details.push_back("  " + cause);
  }
  row.details.insert(row.details.end(), trend.notes.begin(), trend.notes.end());
  return row;
}

std::vector<Section> trend_sections(const History& history) {
  const std::vector<Column> columns = {
      {"case"},
      {"trend", false, "the undisturbed runs' values, from the oldest run to the newest"},
      {"runs", true},
      {"at first", true},
      {"now", true, "the mean of the newest runs that are alike"},
      {"change", true, "in time, over all the steps and creeps that were found"}};
  std::vector<Section> sections;
  sections.reserve(history.machines.size());
  for (const std::string& machine : history.machines) sections.push_back({Topic::history, machine, {columns}});
  std::map<std::tuple<size_t, std::string, std::optional<std::string>>, int> uses;
  for (const Trend& trend : history.trends) ++uses[{trend.machine, trend.name, trend.host}];
  for (const Trend& trend : history.trends) {
    const bool is_shared = uses[{trend.machine, trend.name, trend.host}] > 1;
    sections[trend.machine].table.rows.push_back(trend_row(history, trend, is_shared ? trend.id : trend.name));
  }
  for (Section& section : sections) drop_empty_columns(section.table);
  std::erase_if(sections, [](const Section& section) { return section.table.rows.empty(); });
  return sections;
}

}  // namespace

std::string run_tag(const RunReadings& run) {
  const std::optional<Revision>& revision = run.heading.revision;
  return revision ? short_commit(revision->commit) : std::filesystem::path(run.file).stem().string();
}

std::string change_line(const History& history, const Trend& trend, const TrendChange& change) {
  const RunReadings& before = history.runs[trend.points[change.before].run];
  const RunReadings& after = history.runs[trend.points[change.last].run];
  const std::string size = fmt::format("{}: {}", direction_of(trend, change), change_text(change.speedup));
  if (change.is_creep) return fmt::format("crept {} between {} and {}", size, run_title(before), run_title(after));
  const auto &from = before.heading.revision, &to = after.heading.revision;
  std::string line = fmt::format("{} at {}", size, run_title(after));
  if (const size_t unknown = change.first - change.before - 1; unknown > 0)
    line += fmt::format(", after {} that the machine disturbed", count_text(unknown, "run"));
  if (from && to && from->commit == to->commit) return line + ", which the run before had too";
  if (from && to && to->depth > from->depth + 1)
    line += fmt::format(", or elsewhere in {}..{}", short_commit(from->commit), short_commit(to->commit));
  return line;
}

Document history_document(const History& history) {
  std::map<std::string_view, size_t> counts;
  std::set<std::string_view> suites;
  size_t longest = 0;
  for (const RunReadings& run : history.runs) suites.insert(run.heading.suite);
  for (const Trend& trend : history.trends) {
    longest = std::max(longest, trend.points.size());
    for (const TrendChange& change : trend.changes) ++counts[direction_of(trend, change)];
  }
  Document document{.title = std::string(suites.size() == 1 && !suites.begin()->empty() ? *suites.begin() : "history"),
                    .subtitle = fmt::format("{}, from {} to {}", count_text(history.runs.size(), "run"),
                                            run_tag(history.runs.front()), run_tag(history.runs.back())),
                    .sections = trend_sections(history),
                    .summary = count_text(history.trends.size(), "case")};
  for (const auto& [direction, count] : counts) {
    document.summary += direction == "changed" ? fmt::format(", {} of unknown direction", count_text(count, "change"))
                                               : fmt::format(", {} to {}", count_text(count, "change"), direction);
  }
  document.verdict = {"CHANGED", counts.contains("slower") ? Tone::bad : Tone::good};
  if (longest < kFewestPointsForAChange) {
    document.verdict = {"TOO FEW RUNS", Tone::doubtful};
    document.summary += fmt::format("; it takes {} runs of a case to find a change", kFewestPointsForAChange);
  } else if (counts.empty()) {
    document.verdict = {"STEADY", Tone::good};
    document.summary += fmt::format(", and no change of {} or more", threshold_text(history.least_change));
  }
  Section warnings{Topic::notes};
  for (const std::string& warning : history.warnings)
    warnings.notes.push_back({{"warning", Tone::doubtful}, "", warning});
  if (!warnings.notes.empty()) document.sections.push_back(std::move(warnings));
  explain_columns_once(document);
  return document;
}

}  // namespace tbench
