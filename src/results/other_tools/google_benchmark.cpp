#include <filesystem>
#include <map>

#include "base/utc.hpp"
#include "results/other_tools/readers.hpp"

namespace tbench::other_tools {
namespace {

/// A repetition, or a statistic of the repetitions.
struct GoogleEntry {
  std::string name, run_name, aggregate_name, time_unit = "ns";
  int64_t family_index = 0, per_family_instance_index = 0, iterations = 1;
  std::optional<int64_t> threads;
  std::optional<double> real_time;
  std::optional<std::string> error_message, skip_message;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("run_name", self.run_name);
    field("aggregate_name", self.aggregate_name);
    field("time_unit", self.time_unit);
    field("family_index", self.family_index);
    field("per_family_instance_index", self.per_family_instance_index);
    field("iterations", self.iterations);
    field("threads", self.threads);
    field("real_time", self.real_time);
    field("error_message", self.error_message);
    field("skip_message", self.skip_message);
  }

  double microseconds() const {
    static const std::map<std::string_view, double> kScales{{"ns", 1e-3}, {"us", 1}, {"ms", 1e3}, {"s", 1e6}};
    if (!real_time) throw Error("{:?} has no \"real_time\"", name);
    if (!kScales.contains(time_unit)) throw Error("{:?} has the unknown \"time_unit\" {:?}", name, time_unit);
    return *real_time * kScales.at(time_unit);
  }
};

struct GoogleContext {
  std::string date, executable, library_version;
  std::optional<std::string> host_name;
  std::optional<int64_t> num_cpus;

  static void fields(auto& self, auto&& field) {
    field("date", self.date);
    field("executable", self.executable);
    field("library_version", self.library_version);
    field("host_name", self.host_name);
    field("num_cpus", self.num_cpus);
  }
};

struct GoogleFile {
  GoogleContext context;
  std::vector<GoogleEntry> benchmarks;

  static void fields(auto& self, auto&& field) {
    field("context", self.context);
    field("benchmarks", self.benchmarks);
  }
};

Result case_of_entries(const std::vector<GoogleEntry>& entries) {
  const GoogleEntry& first = entries.front();
  const bool has_repetitions = first.aggregate_name.empty();
  std::vector<double> values;
  for (const GoogleEntry& entry : entries) {
    if (entry.error_message || entry.skip_message) {
      return {.id = first.run_name,
              .name = first.run_name,
              .status = entry.error_message ? Status::error : Status::skipped,
              .reason = entry.error_message ? entry.error_message : entry.skip_message};
    }
    if (entry.aggregate_name == first.aggregate_name) values.push_back(entry.microseconds());
  }
  Result result = measured_case(first.run_name, std::move(values));
  if (has_repetitions) result.measurement.iterations = first.iterations;
  result.work.threads = first.threads;
  return result;
}

}  // namespace

Results read_google_benchmark(const Json& json) {
  auto [context, entries] = json_as<GoogleFile>(json);
  std::map<std::tuple<int64_t, int64_t, std::string>, std::vector<GoogleEntry>> benchmarks;
  for (GoogleEntry& entry : entries) {
    if (entry.name.empty()) throw Error("a benchmark has no \"name\"");
    if (entry.run_name.empty()) entry.run_name = entry.name;
    // The mean follows the repetitions, and stands for them where they were left out.
    if (entry.aggregate_name.empty() || entry.aggregate_name == "mean")
      benchmarks[{entry.family_index, entry.per_family_instance_index, entry.run_name}].push_back(entry);
  }
  Json machine{{"hostname", context.host_name}, {"threads", context.num_cpus}};
  if (!context.library_version.empty()) machine["libraries"]["Google Benchmark"] = context.library_version;
  Results results{.suite = std::filesystem::path(context.executable).filename(),
                  .started = as_utc(context.date),
                  .machine = Params(std::move(machine))};
  for (const auto& [which, own] : benchmarks) results.cases.push_back(case_of_entries(own));
  return results;
}

}  // namespace tbench::other_tools
