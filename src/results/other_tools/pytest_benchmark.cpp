#include <algorithm>

#include "base/utc.hpp"
#include "results/other_tools/readers.hpp"

namespace tbench::other_tools {
namespace {

constexpr size_t kMostPytestRepeats = 10;

/// Times are seconds for one call.
struct PytestStats {
  std::optional<double> mean;
  std::vector<double> data;  ///< of each round; `--benchmark-save` leaves it out
  int64_t iterations = 1;

  static void fields(auto& self, auto&& field) {
    field("mean", self.mean);
    field("data", self.data);
    field("iterations", self.iterations);
  }
};

struct PytestBenchmark {
  std::string name, fullname;
  PytestStats stats;

  static void fields(auto& self, auto&& field) {
    field("name", self.name);
    field("fullname", self.fullname);
    field("stats", self.stats);
  }
};

struct PytestCommit {
  std::string id, project;
  std::optional<std::string> time;
  bool dirty = false;

  static void fields(auto& self, auto&& field) {
    field("id", self.id);
    field("project", self.project);
    field("time", self.time);
    field("dirty", self.dirty);
  }
};

struct PytestFile {
  Params machine_info;
  PytestCommit commit_info;
  std::vector<PytestBenchmark> benchmarks;
  std::string datetime;

  static void fields(auto& self, auto&& field) {
    field("machine_info", self.machine_info);
    field("commit_info", self.commit_info);
    field("benchmarks", self.benchmarks);
    field("datetime", self.datetime);
  }
};

/// Thousands of rounds in a row are not as many independent repeats. These equal stretches keep their mean.
std::vector<double> means_of_stretches(const std::vector<double>& rounds) {
  const size_t count = std::min(rounds.size(), kMostPytestRepeats);
  std::vector<double> means(count);
  for (size_t part = 0; part < rounds.size() * count; ++part)
    means[part / rounds.size()] += rounds[part / count] / static_cast<double>(rounds.size());
  return means;
}

Params machine_of_pytest(const Json& info) {
  const auto at = [&](const char* place) {
    return info.contains(Json::json_pointer(place)) ? info[Json::json_pointer(place)] : Json();
  };
  return Params({{"hostname", at("/node")},
                 {"cpu", at("/cpu/brand_raw")},
                 {"architecture", at("/machine")},
                 {"threads", at("/cpu/count")},
                 {"kernel", at("/release")},
                 {"libraries", {{"Python", at("/python_version")}}}});
}

}  // namespace

Results read_pytest_benchmark(const Json& json) {
  const auto [machine, commit, benchmarks, datetime] = json_as<PytestFile>(json);
  Results results{.suite = commit.project, .started = as_utc(datetime), .machine = machine_of_pytest(machine.json())};
  // Outside a repository the id is a word, and there is no time.
  if (commit.time) results.revision = {.commit = commit.id, .dirty = commit.dirty, .time = as_utc(*commit.time)};
  for (const auto& [name, fullname, stats] : benchmarks) {
    if (stats.data.empty() && !stats.mean) throw Error("{:?} has no \"stats\" with a \"mean\"", name);
    const std::vector<double> seconds = stats.data.empty() ? std::vector{*stats.mean} : means_of_stretches(stats.data);
    Result& result =
        results.cases.emplace_back(measured_case(name.empty() ? fullname : name, microseconds_from(seconds)));
    if (!fullname.empty()) result.id = fullname;
    result.measurement.iterations = stats.iterations;
  }
  return results;
}

}  // namespace tbench::other_tools
