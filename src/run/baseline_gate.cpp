#include "run/baseline_gate.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.hpp"
#include "results/matching.hpp"
#include "results/metric_direction.hpp"
#include "results/verdict.hpp"
#include "suite/suite.hpp"

namespace tbench {
namespace {

/// A case fails only on the word of this many workers.
constexpr size_t kTakesToFail = 3;
/// After this many, a case in doubt stays in doubt.
constexpr size_t kMostTakes = 5;

void keep_selected(Results& baseline, std::span<const Case> cases, std::span<const std::string> filters) {
  if (filters.empty()) return;
  std::set<std::string_view> ids;
  for (const Case& one : cases) ids.insert(one.id);
  std::erase_if(baseline.cases, [&](const Result& result) {
    const auto selects = [&](const std::string& glob) { return filter_selects(glob, result.name, result.id); };
    return !ids.contains(result.id) && std::ranges::none_of(filters, selects);
  });
}

void require_common_case(const Baseline& baseline, const std::string& file, std::span<const Case> cases) {
  Results to_run;
  for (const Case& one : cases) to_run.cases.push_back({.id = one.id, .params = one.params});
  try {
    match_cases(baseline.results, to_run, baseline.options.ignore);
  } catch (const UsageError& error) {
    throw UsageError("the baseline {} and the cases to run: {}", file, error.what());
  }
}

/// Every worker's result for the cases that were measured again.
class Takes {
 public:
  explicit Takes(Results& results) : results_(results) {}

  void add(const Baseline& baseline, const CaseComparison& compared, Result take) {
    Result& result = results_.cases[compared.after - results_.cases.data()];
    std::vector<Result>& all = takes_[&result];
    if (all.empty()) all.push_back(result);
    // What goes wrong in one worker of several is wrong with the case.
    if (!was_measured(take)) {
      result = std::move(take);
      return;
    }
    all.push_back(std::move(take));
    result = led_by(all, 0);
    result = led_by(all, typical_take(baseline.results, results_, compared));
  }

  /// A gate that the first worker missed for good is not undone by a later one. One that only a later worker missed is
  /// a warning, or a suspect would have several times the chance of others to fail by bad luck.
  void keep_failures() {
    for (auto& [result, all] : takes_) {
      const auto failed = std::ranges::find(all, Status::fail, &Result::status);
      if (failed == all.end() || result->status == Status::fail) continue;
      if (failed == all.begin()) {
        miss_gate(*result, failed->gate.value_or(Gate::max_error), Status::fail,
                  "in the first worker, " + failed->reason.value_or(""));
      } else {
        result->warnings.push_back("in one of the re-runs, " + failed->reason.value_or(""));
      }
    }
  }

 private:
  static Result led_by(const std::vector<Result>& all, size_t leader) {
    Result result = all[leader];
    result.laps = all.front().laps;
    for (const Result& other : all) {
      if (&other != &all[leader]) result.retakes.emplace_back(other.measurement).samples = {};
    }
    return result;
  }

  Results& results_;
  std::map<Result*, std::vector<Result>> takes_;
};

bool is_suspect(const CaseComparison& compared) {
  if (!compared.speedup) return false;
  const size_t takes = 1 + compared.after->retakes.size();
  if (compared.verdict == Verdict::slower) return takes < kTakesToFail;
  const bool is_noisy = compared.after->status == Status::noisy && !has_only_noisy_spread(*compared.after);
  return takes < kMostTakes && (compared.verdict == Verdict::unsure || is_noisy);
}

/// The suspects, each with the cases that it is timed in turns with.
std::vector<Case> cases_to_measure(std::span<const Case> cases, std::span<const CaseComparison> suspects) {
  std::set<std::string_view> wanted;
  for (const CaseComparison& suspect : suspects) {
    wanted.insert(suspect.after->versus ? suspect.after->versus->control : suspect.after->id);
  }
  std::vector<Case> chosen;
  std::ranges::copy_if(cases, std::back_inserter(chosen),
                       [&](const Case& one) { return wanted.contains(one.versus ? one.versus->control : one.id); });
  return chosen;
}

/// A speed-up is of turns that two workers took together, and either average may since come from another worker.
void warn_of_mixed_takes(Results& results) {
  std::set<std::string_view> retaken;
  for (const Result& result : results.cases) {
    if (!result.retakes.empty()) retaken.insert(result.id);
  }
  for (Result& result : results.cases) {
    if (!result.speedup || !result.versus || is_versus_control(result)) continue;
    if (retaken.contains(result.id) || retaken.contains(result.versus->control))
      result.warnings.emplace_back(
          "after measuring again, the speed-up and the averages may come from different re-runs");
  }
}

}  // namespace

void require_directions(std::span<const Case> cases, std::string_view gate, size_t host_count) {
  for (const Case& one : cases) {
    if (!one.params.has("metric") || better_of_metric(one.params)) continue;
    if (!gate.empty()) refuse_unknown_direction(gate, one.name);
    if (host_count > 1 && one.params.has("max_outlier") && one.params.text("scope") == "host") {
      refuse_unknown_direction("`max_outlier`", one.name);
    }
  }
}

Baseline baseline_for(std::span<const Case> cases, std::span<const std::string> filters, const std::string& file,
                      WithSamples samples, CompareOptions options) {
  options.gated = true;
  Baseline baseline{load_measured(file, samples), std::move(options)};
  require_fit_for_gate(baseline.results, "the baseline " + file);
  require_common_case(baseline, file, cases);
  keep_selected(baseline.results, cases, filters);
  require_common_case(baseline, file, cases);
  return baseline;
}

Comparison gate_against(const Baseline& baseline, Results& results, std::span<const Case> cases,
                        const MeasureAgain& measure_again) {
  Takes takes(results);
  for (size_t round = 1; round < kMostTakes; ++round) {
    std::vector<CaseComparison> suspects = compare_runs(baseline.results, results, baseline.options).cases;
    std::erase_if(suspects, std::not_fn(is_suspect));
    if (suspects.empty()) break;
    std::map<std::pair<std::string, std::optional<std::string>>, Result> again;
    for (Result& take : measure_again(cases_to_measure(cases, suspects))) {
      const auto key = std::pair(take.id, take.execution.host);
      again.emplace(key, std::move(take));
    }
    for (const CaseComparison& suspect : suspects) {
      takes.add(baseline, suspect,
                std::move(again.extract({suspect.after->id, suspect.after->execution.host}).mapped()));
    }
    // The rest only ran beside a suspect, but what went wrong with them counts too.
    for (Result& result : results.cases) {
      const auto take = again.find({result.id, result.execution.host});
      if (take != again.end() && was_measured(result) && !was_measured(take->second)) result = std::move(take->second);
    }
  }
  takes.keep_failures();
  warn_of_mixed_takes(results);
  return judge_against(baseline, results);
}

Comparison judge_against(const Baseline& baseline, Results& results) {
  Comparison comparison = compare_with(baseline, results);
  for (const CaseComparison& compared : comparison.runs.front().cases) {
    if (!compared.after) continue;
    Result& result = results.cases[compared.after - results.cases.data()];
    if (compared.speedup && compared.verdict >= Verdict::same)
      waive_noisy_spread(result, "it is no slower than the baseline");
    if (compared.verdict != Verdict::slower && compared.verdict != Verdict::unsure) continue;
    miss_gate(result, Gate::regression, compared.verdict == Verdict::slower ? Status::fail : Status::noisy,
              verdict_reason(compared, baseline.options.threshold));
  }
  return comparison;
}

}  // namespace tbench
