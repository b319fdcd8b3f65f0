#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

/// One case across all runs; null where neither the base nor that run has it.
using Line = std::vector<const CaseComparison*>;

auto worst_rank(const Line& line) {
  std::pair worst(Verdict::faster, std::numeric_limits<double>::infinity());
  for (const CaseComparison* compared : line) {
    if (compared) worst = std::min(worst, compared->rank());
  }
  return worst;
}

std::vector<Line> lines_of(const Comparison& comparison) {
  std::vector<Line> lines;
  // One case of the base may have been matched with several of a run, and then it has a line for each.
  std::map<std::pair<const Result*, std::string>, std::vector<size_t>> positions;
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    for (const CaseComparison& compared : comparison.runs[run].cases) {
      const std::string if_new =
          compared.before ? "" : title_of(*compared.after, compared.after->id + compared.after->name);
      std::vector<size_t>& candidates = positions[{compared.before, if_new}];
      auto free = std::ranges::find_if(candidates, [&](size_t line) { return !lines[line][run]; });
      if (free == candidates.end()) {
        free = candidates.insert(free, lines.size());
        lines.emplace_back(comparison.runs.size());
      }
      lines[*free][run] = &compared;
    }
  }
  std::ranges::stable_sort(lines, {}, worst_rank);
  return lines;
}

Cell verdict_cell(const CaseComparison& compared) {
  return {std::string(name_of(compared.verdict)), tone_of(compared.verdict), static_cast<double>(compared.verdict)};
}

/// With many runs, one cell holds the speed-up and the verdict.
Cell joined_cell(const CaseComparison& compared) {
  const Cell verdict = verdict_cell(compared);
  if (!compared.speedup) return {verdict.text, verdict.tone};
  return {fmt::format("{} {}", speedup_text(*compared.speedup), verdict.text), verdict.tone, compared.speedup->ratio};
}

const CaseComparison& first_of(const Line& line) { return **std::ranges::find_if(line, std::identity{}); }

Row row_of(const Comparison& comparison, const Line& line, const CaseNames& names) {
  const CaseComparison& first = first_of(line);
  Row row{.cells = {{names.title(first.either())}}, .notable = worst_rank(line).first < Verdict::same};
  if (first.before) row.cases.push_back(first.before);
  const Cell before = first.before ? outcome_cell(*first.before) : Cell{};
  if (line.size() == 1) {
    const Cell verdict = verdict_cell(first);
    row.cells.insert(row.cells.end(), {verdict, before, first.after ? outcome_cell(*first.after) : Cell{},
                                       first.speedup ? speedup_cell(*first.speedup, verdict.tone) : Cell{}});
  } else {
    row.cells.push_back(before);
    for (const CaseComparison* compared : line) row.cells.push_back(compared ? joined_cell(*compared) : Cell{});
  }
  for (size_t run = 0; run < line.size(); ++run) {
    if (!line[run]) continue;
    if (line[run]->after) row.cases.push_back(line[run]->after);
    const std::string whose = line.size() == 1 ? "" : comparison.runs[run].label + ": ";
    for (const std::string& cause : line[run]->causes) row.details.push_back(whose + cause);
  }
  return row;
}

Section cases_section(const Comparison& comparison) {
  const bool single = comparison.runs.size() == 1;
  Table table{.columns = {{"case"}}};
  if (single)
    table.columns.push_back(
        {"verdict", false, "same is within the threshold; unsure means that noise could hide a slowdown"});
  table.columns.push_back({comparison.base_label, true});
  const std::string_view meaning =
      single ? "" : "speed-up over the first run, its interval and the verdict; above 1x is faster";
  for (const RunComparison& run : comparison.runs) table.columns.push_back({run.label, true, meaning});
  if (single)
    table.columns.push_back(
        {"speed-up", true, "over the baseline, with an interval that allows for noise; above 1x is faster"});
  const std::vector<Line> lines = lines_of(comparison);
  std::vector<const Result*> cases;
  cases.reserve(lines.size());
  for (const Line& line : lines) cases.push_back(&first_of(line).either());
  const CaseNames names(cases);
  for (const Line& line : lines) table.rows.push_back(row_of(comparison, line, names));

  table.total = {{"geometric mean", Tone::strong}};
  table.total.resize(table.columns.size() - comparison.runs.size());
  for (const RunComparison& run : comparison.runs)
    table.total.push_back({run.geomean ? ratio_text(*run.geomean) : "", Tone::strong});
  return {Topic::comparison, "Against " + comparison.base_label, std::move(table)};
}

Section differences_section(const Comparison& comparison, const RunComparison& run) {
  Table table{.columns = {{"what"}, {comparison.base_label}, {run.label}}};
  for (const auto& [what, base, other] : run.differences) table.rows.push_back({{{what}, {base}, {other}}});
  return {Topic::differences, comparison.runs.size() == 1 ? "What differs" : "What differs in " + run.label,
          std::move(table)};
}

}  // namespace

std::vector<Section> comparison_sections(const Comparison& comparison) {
  std::vector<Section> sections{cases_section(comparison)};
  Section warnings{Topic::notes};
  for (const RunComparison& run : comparison.runs) {
    if (!run.differences.empty()) sections.push_back(differences_section(comparison, run));
    for (const std::string& warning : run.warnings) {
      warnings.notes.push_back({{"warning", Tone::doubtful}, comparison.runs.size() == 1 ? "" : run.label, warning});
    }
  }
  sections.push_back(std::move(warnings));
  return sections;
}

}  // namespace tbench
