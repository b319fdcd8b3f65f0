#include "report/report.hpp"

#include <algorithm>
#include <iterator>

#include "report/headings.hpp"
#include "report/names.hpp"
#include "report/sections.hpp"
#include "results/verdict.hpp"

namespace tbench {
namespace {

void append(std::vector<Section>& sections, std::vector<Section> more) {
  std::ranges::move(more, std::back_inserter(sections));
}

std::vector<Section> case_sections(const Report& report) {
  const Results& results = *report.results;
  std::vector<Section> sections{report.is_plan ? plan_section(results) : results_section(results)};
  const CaseNames names(results);
  for (const Result& result : results.cases) {
    // A plan's table already tells all about a case of one node.
    const bool list = report.list_placement || (report.is_plan && result.work.placement.size() > 1);
    if (list) sections.push_back(placement_section(result, names.title(result)));
    if (result.work.profile.empty()) continue;
    sections.push_back(profile_section(result, names.title(result)));
    sections.push_back(op_profile_section(result, names.title(result)));
  }
  // These lines are long and may be many, so the speed-ups, the reasons and the verdict all come after them.
  sections.push_back(commands_section(results));
  if (report.is_plan) return sections;
  append(sections, versus_sections(results));
  sections.push_back(laps_section(results));
  sections.push_back(total_section(results));
  return sections;
}

}  // namespace

bool is_stopped(const Report& report) { return report.results && !report.is_plan && !report.results->complete; }

int exit_code(const Report& report) {
  const int of_cases = report.results ? exit_code(report.results->cases, report.allow_noisy) : 0;
  const int of_comparison = report.comparison ? exit_code(*report.comparison, report.allow_noisy) : 0;
  return of_comparison == 1 || of_cases == 0 ? of_comparison : of_cases;
}

Document document_of(const Report& report) {
  if (report.history) return history_document(*report.history);
  Document document{title_text(report), subtitle_text(report), {}, headline(report), summary_text(report)};
  std::vector<Section>& sections = document.sections;
  const bool has_prices = report.comparison && !report.comparison->prices.empty();
  if (report.results) sections.push_back(acceptance_section(*report.results, report.comparison));
  if (has_prices) sections.push_back(offers_section(*report.comparison));
  if (report.results) append(sections, case_sections(report));
  if (report.comparison) sections.push_back(total_section(*report.comparison));
  if (has_prices) sections.push_back(costs_section(*report.comparison));
  if (report.comparison) append(sections, comparison_sections(*report.comparison));
  if (report.results) document.sections.push_back(notes_section(*report.results));
  std::erase_if(document.sections, [](const Section& section) {
    return section.table.rows.empty() && section.notes.empty() && section.commands.empty();
  });
  explain_columns_once(document);
  return document;
}

}  // namespace tbench
