// The JSON of Google Benchmark, which many dashboards take. Some of them keep one entry of a name, so a case is one
// entry with its average, and not one for each repeat.

#include "base/json.hpp"
#include "report/cells.hpp"
#include "report/names.hpp"
#include "report/report.hpp"

namespace tbench {
namespace {

bool is_rate_by_the_second(const Result& result) {
  return result.better == Better::higher && (result.unit.ends_with("/sec") || result.unit.ends_with("/s"));
}

Json benchmark_entry(const Result& result, const std::string& name, size_t index, double seconds) {
  Json entry{{"name", name},
             {"family_index", index},
             {"per_family_instance_index", 0},
             {"run_name", name},
             {"run_type", "iteration"},
             {"repetitions", 1},
             {"repetition_index", 0},
             {"threads", result.work.threads.value_or(1)},
             {"iterations", std::max<int64_t>(1, result.measurement.iterations)},
             {"real_time", seconds * 1e9},
             // Readers need it, and tbench measures it only for a command's whole run.
             {"cpu_time", result.execution.cpu_time && !result.params.has("metric") ? *result.execution.cpu_time * 1e3
                                                                                    : seconds * 1e9},
             {"time_unit", "ns"}};
  const std::pair<const char*, std::optional<double>> counters[] = {
      {"items_per_second", is_rate_by_the_second(result) ? result.average : per_second(result, result.work.batch)},
      {"bytes_per_second", bytes_per_second(result)},
      {"flops_per_second", flops_per_second(result)}};
  for (const auto& [key, rate] : counters) {
    if (rate) entry[key] = *rate;
  }
  return entry;
}

}  // namespace

std::optional<double> google_benchmark_seconds(const Result& result) {
  if (!was_measured(result)) return std::nullopt;
  if (const std::optional<double> seconds = seconds_per_iteration(result)) return seconds;
  return is_rate_by_the_second(result) ? std::optional(1 / *result.average) : std::nullopt;
}

std::string google_benchmark_report(const Report& report) {
  const Results& results = *report.results;
  const Json& machine = results.machine.json();
  Json json{
      {"context",
       {{"date", results.started},
        {"host_name", machine.value("hostname", Json(""))},
        {"executable", results.suite},
        {"num_cpus", machine.value("cpus", machine.value("threads", Json(1)))},
        {"mhz_per_cpu", 0},
        {"cpu_scaling_enabled", machine.value("governor", Json()).is_string() && machine["governor"] != "performance"},
        {"caches", Json::array()},
        {"load_avg", Json::array()},
        {"library_build_type", "release"},
        {"json_schema_version", 1}}},
      {"benchmarks", Json::array()}};
  if (is_stopped(report)) json["context"]["warning"] = kStoppedRun;
  const std::vector<std::string> names = distinct_names(results);
  for (size_t index = 0; index < names.size(); ++index) {
    if (const std::optional<double> seconds = google_benchmark_seconds(results.cases[index]))
      json["benchmarks"].push_back(benchmark_entry(results.cases[index], names[index], index, *seconds));
  }
  return json_text(json, kEveryLevel) + '\n';
}

}  // namespace tbench
