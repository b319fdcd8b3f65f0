// Dashboards parse these lines: nothing about them may change.

#include <fmt/format.h>

#include <algorithm>

#include "report/names.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

constexpr std::string_view kNotRun = "NOT-RUN or FAIL to PARSE DATA";

std::string autotest_name(const Result& result, std::string name, const std::string& label) {
  if (result.execution.host) name += "_" + *result.execution.host;
  if (!label.empty()) name += "_" + label;
  return identifier(name);
}

std::string ending(const Result& result) {
  switch (result.status) {
    case Status::pass:
      return "PASS: test passes specified performance thresholds";
    case Status::excluded:
      return "PASS: excluded from the choice of the best, since " + printable(result.reason.value_or(""));
    case Status::fail:
    case Status::noisy:
      if (result.gate.value_or(Gate::max_error) == Gate::max_error && result.threshold) {
        return "FAIL: maximum error is greater than " + threshold_text(*result.threshold);
      }
      [[fallthrough]];
    case Status::wrong:
      return "FAIL: " + printable(result.reason.value_or(std::string(name_of(result.status))));
    default:
      return std::string(kNotRun);
  }
}

std::string case_lines(const Result& result, const std::string& name) {
  const std::string unit = result.unit.empty() ? "" : " " + printable(result.unit);
  const std::vector<double>& values = result.measurement.values;
  const std::vector<std::string>& matched = result.execution.matched;
  const size_t asked = result.params.has("repeats") ? result.params.integer("repeats") : 0;

  std::string text;
  for (size_t i = 0; i < values.size(); ++i) {
    const std::string value = i < matched.size() && !matched[i].empty() ? matched[i] : number_text(values[i], 6);
    text += fmt::format("\nTest {} of {}:\n", i + 1, std::max(asked, values.size()));
    text += fmt::format("{}[{}] {}{}\n", name, i, printable(value), unit);
  }
  if (was_measured(result) && result.minimum && result.maximum) {
    text += fmt::format("\n{}_minimum {:.2f}{}\n", name, *result.minimum, unit);
    text += fmt::format("{}_maximum {:.2f}{}\n", name, *result.maximum, unit);
    text += fmt::format("{}_average {:.2f}{}\n", name, *result.average, unit);
    if (result.max_error) text += fmt::format("{}_maximum_error {}\n", name, percent_text(*result.max_error, 2));
  }
  return text + fmt::format("\n{}\n", ending(result));
}

}  // namespace

std::string autotest_report(const Report& report) {
  std::string text;
  const std::vector<std::string> names =
      distinct_names(*report.results, [&](const Result& result, const std::string& name) {
        return autotest_name(result, name, report.results->label);
      });
  for (size_t index = 0; index < names.size(); ++index) text += case_lines(report.results->cases[index], names[index]);
  if (!report.results->complete) text += fmt::format("\n{}\n", kNotRun);
  if (report.comparison == nullptr) return text;
  // No case above stands for these, and they fail the gate.
  for (const CaseComparison& compared : report.comparison->runs.at(0).cases) {
    if (compared.verdict != Verdict::missing) continue;
    text += fmt::format("\nFAIL: the baseline has {}, and this run does not\n", printable(compared.before->name));
  }
  return text;
}

}  // namespace tbench
