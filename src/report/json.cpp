#include "base/json.hpp"
#include "report/report.hpp"
#include "results/result_json.hpp"

namespace tbench {
namespace {

constexpr int kComparisonVersion = 1;

struct CaseEntry {
  const CaseComparison& compared;

  static void fields(auto& self, auto&& field) {
    const auto average = [](const Result* result) { return result ? result->average : std::nullopt; };
    const CaseComparison& compared = self.compared;
    field("id", compared.either().id);
    field("name", compared.either().name);
    field("host", compared.either().execution.host);
    field("verdict", compared.verdict);
    field("speedup", compared.speedup);
    field("base_id", compared.before ? std::optional(compared.before->id) : std::nullopt);
    field("base_average", average(compared.before));
    field("average", average(compared.after));
    field("unit", compared.either().unit);
    field("causes", compared.causes);
  }
};

struct RunEntry {
  const RunComparison& run;

  static void fields(auto& self, auto&& field) {
    field("label", self.run.label);
    field("geomean", self.run.geomean);
    field("differences", self.run.differences);
    field("warnings", self.run.warnings);
    field("cases", std::vector<CaseEntry>(self.run.cases.begin(), self.run.cases.end()));
  }
};

struct ComparisonEntry {
  const Comparison& comparison;

  static void fields(auto& self, auto&& field) {
    field("format", std::string("tbench-comparison"));
    field("version", kComparisonVersion);
    field("base", self.comparison.base_label);
    field("threshold", self.comparison.options.threshold);
    field("runs", std::vector<RunEntry>(self.comparison.runs.begin(), self.comparison.runs.end()));
  }
};

}  // namespace

std::string json_report(const Report& report) {
  if (!report.results) return json_text(Json(ComparisonEntry{*report.comparison}), kEveryLevel) + '\n';
  if (!report.comparison) return results_text(*report.results, report.pending_baseline);
  const Baseline baseline{*report.comparison->base, report.comparison->options};
  return results_text(*report.results, &baseline);
}

}  // namespace tbench
