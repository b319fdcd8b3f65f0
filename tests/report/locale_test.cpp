#include <catch2/catch_test_macros.hpp>
#include <locale>

#include "report/made_results.hpp"
#include "report/report.hpp"
#include "results/result_json.hpp"

namespace tbench::test {

TEST_CASE("a locale with a decimal comma changes no report") {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::string file = results_text(made_run({made_case("a", 12345.678)}));
  const auto reports = [&] {
    const Results results = results_from_text(file, "results.json", WithSamples::yes);
    const Report report{.results = &results};
    return std::vector{terminal_text(document_of(report), false),
                       json_report(report),
                       csv_report(report),
                       junit_report(report),
                       markdown_report(report),
                       autotest_report(report),
                       tf_report(report)};
  };
  const std::vector<std::string> usual = reports();
  const std::locale before = std::locale::global(std::locale(std::locale(), new German));
  const std::vector<std::string> german = reports();
  std::locale::global(before);
  CHECK(german == usual);
}

}  // namespace tbench::test
