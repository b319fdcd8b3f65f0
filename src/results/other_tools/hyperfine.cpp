#include <algorithm>

#include "results/other_tools/readers.hpp"

namespace tbench::other_tools {
namespace {

/// Times are in seconds.
struct HyperfineCommand {
  std::string command;
  std::optional<double> mean;
  double user = 0, system = 0;
  std::vector<double> times;
  std::vector<int64_t> memory_usage_byte;
  std::vector<double> exit_codes;  ///< null after a signal, which reads as NaN

  static void fields(auto& self, auto&& field) {
    field("command", self.command);
    field("mean", self.mean);
    field("user", self.user);
    field("system", self.system);
    field("times", self.times);
    field("memory_usage_byte", self.memory_usage_byte);
    field("exit_codes", self.exit_codes);
  }
};

struct HyperfineFile {
  std::vector<HyperfineCommand> results;

  static void fields(auto& self, auto&& field) { field("results", self.results); }
};

}  // namespace

Results read_hyperfine(const Json& json) {
  Results results;
  for (HyperfineCommand& run : json_as<HyperfineFile>(json).results) {
    if (run.times.empty() && !run.mean) throw Error("{:?} has neither \"times\" nor a \"mean\"", run.command);
    if (run.times.empty()) run.times = {*run.mean};
    Result& result = results.cases.emplace_back(measured_case(run.command, microseconds_from(run.times)));
    result.params = Params().with("command", run.command);
    result.execution.cpu_time = (run.user + run.system) * 1e6;
    if (!run.memory_usage_byte.empty()) result.execution.peak_memory = std::ranges::max(run.memory_usage_byte);
    // A command that stops at an error is often fast, and would pass for a speed-up.
    const auto failed = std::ranges::count_if(run.exit_codes, [](double code) { return code != 0; });
    if (failed == 0) continue;
    result.status = Status::error;
    result.reason = fmt::format("the command failed in {} of {} runs", failed, run.exit_codes.size());
  }
  return results;
}

}  // namespace tbench::other_tools
