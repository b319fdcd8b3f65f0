#include "report/headings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "report/cells.hpp"
#include "results/total.hpp"
#include "results/units.hpp"
#include "results/value_for_money.hpp"

namespace tbench {
namespace {

using Parts = std::vector<std::string>;

std::string joined(Parts parts, std::string_view separator) {
  std::erase(parts, "");
  return fmt::format("{}", fmt::join(parts, separator));
}

std::string results_summary(const Report& report) {
  static constexpr std::pair<Status, std::string_view> kWords[] = {
      {Status::planned, "planned"},   {Status::pass, "passed"},    {Status::fail, "failed"},
      {Status::wrong, "wrong"},       {Status::error, "in error"}, {Status::noisy, "noisy"},
      {Status::excluded, "excluded"}, {Status::skipped, "skipped"}};
  const std::vector<Result>& cases = report.results->cases;
  Parts parts{count_text(cases.size(), "case")};
  for (const auto& [status, word] : kWords) {
    const auto count = std::ranges::count(cases, status, &Result::status);
    const bool forgiven = status == Status::noisy && report.allow_noisy;
    if (count > 0) parts.push_back(fmt::format("{} {}{}", count, word, forgiven ? " (allowed)" : ""));
  }
  const bool nothing_ran = !report.is_plan && std::ranges::all_of(cases, [](const Result& result) {
    return result.status == Status::skipped;
  });
  if (nothing_ran) parts.emplace_back("nothing was measured");
  if (is_stopped(report)) parts.push_back(fmt::format("and {}", kStoppedRun));
  return joined(parts, ", ");
}

/// Where the run has one total, and that lacks no case.
std::optional<Speedup> speedup_of_whole(const RunComparison& run) {
  const std::vector<Total> totals = totals_of(run);
  return totals.size() == 1 && totals[0].left_out.empty() ? totals[0].speedup : std::nullopt;
}

bool is_about_money(const Report& report) {
  return report.comparison && !report.comparison->prices.empty() && !report.comparison->options.gated;
}

Cell verdict_headline(Verdict verdict) {
  std::string word(name_of(verdict));
  for (char& letter : word) letter = static_cast<char>(std::toupper(letter));
  return {word, tone_of(verdict)};
}

std::string run_summary(const RunComparison& run) {
  Parts parts;
  if (const auto whole = speedup_of_whole(run)) parts.push_back("the whole work runs at " + speedup_text(*whole));
  for (size_t index = 0; index < enum_names(Verdict{}).size(); ++index) {
    const auto verdict = static_cast<Verdict>(index);
    const auto count = std::ranges::count(run.cases, verdict, &CaseComparison::verdict);
    if (count > 0) parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  if (run.geomean) parts.push_back("geometric mean " + ratio_text(*run.geomean));
  return joined(parts, ", ");
}

/// With no gate nothing passes or fails, so the headline is the total's verdict, or else the most telling one.
Cell ungated_headline(const Comparison& comparison) {
  if (const auto whole = comparison.runs.size() == 1 ? speedup_of_whole(comparison.runs[0]) : std::nullopt) {
    return verdict_headline(verdict_of_race(*whole, comparison.options.threshold));
  }
  for (const Verdict verdict : {Verdict::broken, Verdict::missing, Verdict::slower, Verdict::unsure, Verdict::faster}) {
    for (const RunComparison& run : comparison.runs) {
      if (std::ranges::count(run.cases, verdict, &CaseComparison::verdict) > 0) return verdict_headline(verdict);
    }
  }
  return {"SAME", Tone::good};
}

}  // namespace

std::string title_text(const Report& report) {
  const Results& results = report.results ? *report.results : *report.comparison->base;
  const std::string suite = results.suite.empty() ? "tbench" : results.suite;
  return report.results && !results.label.empty() ? fmt::format("{} ({})", suite, results.label) : suite;
}

std::string subtitle_text(const Report& report) {
  if (!report.results) {
    Parts labels;
    for (const RunComparison& run : report.comparison->runs) labels.push_back(run.label);
    return fmt::format("{} against {}", joined(labels, ", "), report.comparison->base_label);
  }
  const Params& machine = report.results->machine;
  const auto text = [&](std::string_view key) { return machine.is_text(key) ? machine.text(key) : ""; };
  const size_t hosts = report.results->hosts.keys().size();
  return joined(
      {hosts > 0 ? count_text(hosts, "host") : joined({text("cpu"), text("isa")}, ", "), report.results->started},
      ", ");
}

std::string summary_text(const Report& report) {
  if (!report.comparison) return results_summary(report);
  if (is_about_money(report)) return recommendation_of(*report.comparison).text;
  const std::vector<RunComparison>& runs = report.comparison->runs;
  if (report.results)
    return fmt::format("{}; against the baseline {}", results_summary(report), run_summary(runs.front()));
  Parts parts;
  for (const RunComparison& run : runs) parts.push_back((runs.size() > 1 ? run.label + ": " : "") + run_summary(run));
  return joined(parts, "; ");
}

Cell headline(const Report& report) {
  if (report.is_plan)
    return {"PLAN",
            std::ranges::count(report.results->cases, Status::error, &Result::status) > 0 ? Tone::bad : Tone::good};
  if (is_about_money(report))
    return recommendation_of(*report.comparison).best ? Cell{"BEST VALUE", Tone::good}
                                                      : Cell{"NO SURE WINNER", Tone::doubtful};
  if (!report.results && !report.comparison->options.gated) return ungated_headline(*report.comparison);
  const int code = exit_code(report);
  if (code == 1) return {"FAIL", Tone::bad};
  if (report.results && !report.results->complete) return {"INCOMPLETE", Tone::doubtful};
  if (code == 3) return {"ERROR", Tone::bad};
  if (code == 4) return {report.results ? "NOISY" : "UNSURE", Tone::doubtful};
  return {"PASS", Tone::good};
}

}  // namespace tbench
