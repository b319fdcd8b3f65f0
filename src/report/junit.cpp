#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/printable.hpp"
#include "report/report.hpp"
#include "results/units.hpp"

namespace tbench {
namespace {

struct TestCase {
  const Result* result = nullptr;  ///< null for the run as a whole
  double seconds = 0;
  std::string_view element;  ///< "failure", "error" or "skipped"; empty for a pass
  std::string_view type;
  std::string message;
  std::vector<std::string> output;
};

/// Noise is no pass. Where it is allowed it shows as a skip, so that it stays in sight.
std::string_view noisy_element(const Report& report) { return report.allow_noisy ? "skipped" : "failure"; }

TestCase test_of(const Result& result, const Report& report) {
  TestCase test{&result,
                seconds_per_iteration(result).value_or(0),
                "",
                name_of(result.status),
                result.reason.value_or(""),
                {"id: " + result.id}};
  if (result.status == Status::fail || result.status == Status::wrong) test.element = "failure";
  if (result.status == Status::error) test.element = "error";
  if (tone_of(result.status) == Tone::faint || result.status == Status::planned) test.element = "skipped";
  if (result.status == Status::noisy) test.element = noisy_element(report);

  if (result.average) test.output.push_back("average: " + average_cell(result).text);
  if (result.max_error) test.output.push_back("max error: " + percent_text(*result.max_error, 2));
  if (result.speedup) test.output.push_back("speed-up: " + speedup_text(*result.speedup));
  if (!result.work.placement.empty()) test.output.push_back("kernel: " + kernel_cell(result).text);
  for (const std::string& warning : result.warnings) test.output.push_back("warning: " + warning);
  if (!result.reproduce.empty()) test.output.push_back(reproduce_command(result));
  return test;
}

TestCase test_of(const CaseComparison& compared, const Report& report) {
  const Result& result = compared.either();
  TestCase test{&result,
                seconds_per_iteration(result).value_or(0),
                "",
                name_of(compared.verdict),
                verdict_reason(compared, report.comparison->options.threshold),
                {"id: " + result.id}};
  if (!was_measured(result)) test.element = "skipped";
  if (compared.verdict < Verdict::unsure) test.element = "failure";
  if (compared.verdict == Verdict::unsure) test.element = noisy_element(report);

  test.output.push_back(fmt::format("verdict: {}", test.type));
  if (compared.speedup) test.output.push_back("speed-up: " + speedup_text(*compared.speedup));
  test.output.insert(test.output.end(), compared.causes.begin(), compared.causes.end());
  return test;
}

std::string lines_text(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += markup_text(line) + '\n';
  return text;
}

std::string case_xml(const TestCase& test, std::string_view name, std::string_view suite) {
  std::string xml = fmt::format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.9f}\">\n", markup_text(suite),
                                markup_text(name), test.seconds);
  if (!test.element.empty()) {
    const std::string type = test.element == "skipped" ? "" : fmt::format(" type=\"{}\"", test.type);
    xml += fmt::format("      <{0}{1} message=\"{2}\">{3}</{0}>\n", test.element, type,
                       markup_text(test.message.substr(0, test.message.find('\n'))),
                       lines_text(printable_lines(test.message)));
  }
  return xml + fmt::format("      <system-out>{}</system-out>\n    </testcase>\n", lines_text(test.output));
}

std::vector<std::string> names_of(std::span<const TestCase> tests) {
  const Result whole_run{.name = "the whole run"};
  std::vector<const Result*> cases;
  for (const TestCase& test : tests) cases.push_back(test.result ? test.result : &whole_run);
  return distinct_names(cases);
}

/// Without `skipped`, which the schema of Jenkins's xUnit plugin forbids on <testsuites>.
std::string counts_text(std::span<const TestCase> tests) {
  const auto count = [&](std::string_view element) { return std::ranges::count(tests, element, &TestCase::element); };
  return fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests.size(), count("failure"), count("error"));
}

using TestSuite = std::pair<std::string, std::vector<TestCase>>;

TestSuite suite_of_results(const Report& report) {
  const Results& results = *report.results;
  TestSuite suite{results.label.empty() ? results.suite : results.suite + "." + results.label, {}};
  for (const Result& result : results.cases) suite.second.push_back(test_of(result, report));
  // What is slower or unsure shows in its own status. What vanished or broke must fail too.
  if (report.comparison) {
    for (const CaseComparison& compared : report.comparison->runs.front().cases) {
      if (compared.verdict == Verdict::missing) suite.second.push_back(test_of(compared, report));
      if (compared.verdict == Verdict::broken && compared.after->status == Status::skipped) {
        suite.second[compared.after - results.cases.data()] = test_of(compared, report);
      }
    }
  }
  if (!results.complete) suite.second.push_back({nullptr, 0, "error", "incomplete", std::string(kStoppedRun)});
  return suite;
}

std::vector<TestSuite> suites_of(const Report& report) {
  if (report.results) return {suite_of_results(report)};
  std::vector<TestSuite> suites;
  for (const RunComparison& run : report.comparison->runs) {
    auto& [name, tests] = suites.emplace_back(run.results->suite + "." + run.label, std::vector<TestCase>{});
    for (const CaseComparison& compared : run.cases) tests.push_back(test_of(compared, report));
  }
  return suites;
}

}  // namespace

std::string junit_report(const Report& report) {
  std::string body;
  std::vector<TestCase> all;
  for (auto& [name, tests] : suites_of(report)) {
    body += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", markup_text(name), counts_text(tests),
                        std::ranges::count(tests, "skipped", &TestCase::element));
    const std::vector<std::string> names = names_of(tests);
    for (size_t index = 0; index < tests.size(); ++index) body += case_xml(tests[index], names[index], name);
    body += "  </testsuite>\n";
    std::ranges::move(tests, std::back_inserter(all));
  }
  return fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tbench\" {}>\n{}</testsuites>\n",
                     counts_text(all), body);
}

}  // namespace tbench
