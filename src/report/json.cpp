#include "base/json.hpp"
#include "report/report.hpp"
#include "results/result_json.hpp"
#include "results/total.hpp"
#include "results/value_for_money.hpp"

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

Json compared_total_json(const RunComparison& run, const Total& total) {
  Json cases = Json::array(), left_out = Json::array();
  for (const auto& [result, count, time, base_time] : total.portions) {
    cases.push_back(
        {{"id", result->id}, {"name", result->name}, {"count", count}, {"base_time", base_time}, {"time", time}});
  }
  for (const Result* result : total.left_out) left_out.push_back(result->id);
  const auto text_or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"label", run.label},
          {"host", text_or_null(total.host)},
          {"variant", text_or_null(total.variant)},
          {"base_time", total.base_time},
          {"time", total.time},
          {"speedup", total.speedup},
          {"left_out", left_out},
          {"cases", cases}};
}

void add_costs(Json& entry, const CaseComparison& compared, double base_price, double price) {
  const std::optional<ItemCost> before = item_cost(compared.before, base_price),
                                after = item_cost(compared.after, price);
  if (!before && !after) return;
  entry["cost_per_million"] = {{"item", (after ? after : before)->item},
                               {"base", before ? Json(before->per_million) : Json()},
                               {"run", after ? Json(after->per_million) : Json()}};
}

Json comparison_json(const Comparison& comparison) {
  Json json = ComparisonEntry{comparison};
  for (const RunComparison& run : comparison.runs) {
    for (const Total& total : totals_of(run)) json["total"].push_back(compared_total_json(run, total));
  }
  if (comparison.prices.empty()) return json;
  json["recommendation"] = recommendation_of(comparison);
  for (size_t run = 0; run < comparison.runs.size(); ++run) {
    Json& entries = json["runs"][run]["cases"];
    for (size_t index = 0; index < entries.size(); ++index)
      add_costs(entries[index], comparison.runs[run].cases[index], comparison.prices[0], comparison.prices[run + 1]);
  }
  return json;
}

Json change_json(const History& history, const Trend& trend, const TrendChange& change) {
  const auto run_at = [&](size_t point) {
    const RunReadings& run = history.runs[trend.points[point].run];
    const std::optional<Revision>& revision = run.heading.revision;
    return Json{{"commit", revision ? Json(revision->commit) : Json()},
                {"subject", revision ? Json(revision->subject) : Json()},
                {"file", run.file}};
  };
  Json json = run_at(change.first);
  json.update({{"speedup", change.speedup},
               {"kind", change.is_creep ? "creep" : "step"},
               {"before", run_at(change.before)},
               {"end", run_at(change.last)},
               {"causes", change.causes}});
  return json;
}

Json history_json(const History& history) {
  Json json{{"format", kHistoryFormat},     {"version", 1},          {"min_change", history.least_change},
            {"warnings", history.warnings}, {"runs", Json::array()}, {"cases", Json::array()}};
  for (const RunReadings& run : history.runs)
    json["runs"].push_back({{"file", run.file}, {"started", run.heading.started}, {"revision", run.heading.revision}});
  for (const Trend& trend : history.trends) {
    Json changes = Json::array(), runs = Json::array(), values = Json::array();
    for (const TrendChange& change : trend.changes) changes.push_back(change_json(history, trend, change));
    for (const Trend::Point& point : trend.points) {
      runs.push_back(point.run);
      values.push_back(point.value);
    }
    json["cases"].push_back({{"id", trend.id},
                             {"name", trend.name},
                             {"host", trend.host},
                             {"machine", history.machines[trend.machine]},
                             {"unit", trend.unit},
                             {"better", trend.better},
                             {"changes", std::move(changes)},
                             {"notes", trend.notes},
                             {"runs", std::move(runs)},
                             {"values", std::move(values)}});
  }
  return json;
}

}  // namespace

std::string json_report(const Report& report) {
  if (report.history) return json_text(history_json(*report.history), /*levels=*/3) + '\n';
  if (!report.results) return json_text(comparison_json(*report.comparison), kEveryLevel) + '\n';
  if (!report.comparison) return results_text(*report.results, report.pending_baseline);
  const Baseline baseline{*report.comparison->base, report.comparison->options};
  return results_text(*report.results, &baseline);
}

}  // namespace tbench
