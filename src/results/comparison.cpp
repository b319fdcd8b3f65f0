#include "results/comparison.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/direction.hpp"
#include "base/error.hpp"
#include "results/causes.hpp"
#include "results/differences.hpp"
#include "results/matching.hpp"
#include "results/metric_direction.hpp"
#include "results/units.hpp"
#include "stats/between_runs.hpp"
#include "stats/summary.hpp"

namespace tbench {
namespace {

constexpr double kReachInMemory = 3;  // thresholds

SpeedupEstimate estimate_of(const Results& base, const Results& other, const CaseComparison& compared,
                            BetweenRuns runs) {
  const Result& before = *compared.before;
  const Result& after = *compared.after;
  std::vector<const Measurement*> takes{&after.measurement};
  for (const Measurement& retake : after.retakes) takes.push_back(&retake);
  runs.higher_is_better = (after.better ? after.better : before.better) == Better::higher;
  runs.process_for_each_repeat = after.params.has("command");
  runs.same_machine = machine_differences(machine_of(base, before), machine_of(other, after), Likeness::kind).empty();
  runs.same_memory = before.work.planned_memory == after.work.planned_memory;
  return speedup_between(before.measurement, takes, runs);
}

double usual_spread(const Results& base, const Results& other) {
  std::vector<double> spreads;
  for (const Results* results : {&base, &other}) {
    for (const Result& result : results->cases) {
      if (was_measured(result)) spreads.push_back(repeat_spread(result.measurement));
    }
  }
  return spreads.empty() ? 0 : median(std::move(spreads));
}

Verdict verdict_of(const SpeedupEstimate& estimate, double threshold) {
  const Speedup& speedup = estimate.speedup;
  const double least_allowed = 1 / (1 + threshold);
  if (speedup.high < least_allowed) return Verdict::slower;
  // No number of workers narrows what the base's own memory left open, so that interval may reach further.
  const double least_low = estimate.by_controls ? 1 / (1 + kReachInMemory * threshold) : least_allowed;
  if (speedup.ratio < least_allowed || speedup.low < least_low) return Verdict::unsure;
  return speedup.low > 1 && speedup.ratio > 1 + threshold ? Verdict::faster : Verdict::same;
}

/// What left a case unsure, if it would have had a verdict on an undisturbed machine.
std::optional<std::string> deciding_disturbance(const SpeedupEstimate& estimate, double threshold) {
  if (verdict_of(estimate, threshold) != Verdict::unsure) return std::nullopt;
  SpeedupEstimate calm = estimate;
  calm.speedup.high /= estimate.of_take.total();
  calm.speedup.low *= estimate.of_base.total();
  const Verdict verdict = verdict_of(calm, threshold);
  if (verdict == Verdict::unsure) return std::nullopt;
  return verdict == Verdict::slower ? largest_disturbance("this run", estimate.of_take)
                                    : largest_disturbance("the baseline", estimate.of_base);
}

std::string status_line(const Result& result) {
  const std::string reason = result.reason.value_or("");
  return fmt::format("{}{}{}", name_of(result.status), reason.empty() ? "" : ": ", reason.substr(0, reason.find('\n')));
}

/// Settles a case that has no speed-up. False if it can have one.
bool settle_without_speedup(CaseComparison& compared) {
  const auto settle = [&](Verdict verdict, std::string cause) {
    compared.verdict = verdict;
    if (!cause.empty()) compared.causes.push_back(std::move(cause));
    return true;
  };
  if (!compared.after) {
    if (compared.before->status != Status::excluded) return settle(Verdict::missing, "");
    return settle(Verdict::excluded, "only the baseline has it, and there it was " + status_line(*compared.before));
  }
  const Result& after = *compared.after;
  if (!compared.before) return settle(Verdict::added, was_measured(after) ? "" : status_line(after));
  const Result& before = *compared.before;
  if (!was_measured(before) && !was_measured(after))
    return settle(Verdict::same, "measured in neither run; " + status_line(after));
  if (!was_measured(before)) return settle(Verdict::added, "in the baseline it was " + status_line(before));
  if (!was_measured(after)) return settle(Verdict::broken, status_line(after));
  if (before.unit != after.unit || (before.better && after.better && before.better != after.better)) {
    const auto scale = [](const Result& result) {
      const auto better = result.better ? enum_names(*result.better)[static_cast<size_t>(*result.better)] : "neither";
      return fmt::format("'{}' with {}", result.unit, better);
    };
    return settle(Verdict::unsure,
                  fmt::format("the values do not compare: {} as better -> {}", scale(before), scale(after)));
  }
  if (!before.better && !after.better) return settle(Verdict::unsure, std::string(kUnknownDirection));
  return false;
}

void settle_by_race(CaseComparison& compared, double threshold) {
  const RevisionRace& race = *compared.after->against;
  if (race.races == 0) {
    compared.causes.emplace_back("not raced: it does not depend on the repository");
    return;
  }
  compared.speedup = race.speedup;
  compared.verdict = verdict_of_race(race.speedup, threshold);
  if (compared.verdict != Verdict::same) compared.causes = causes_of_change(*compared.before, *compared.after);
}

void settle_by_estimate(CaseComparison& compared, const SpeedupEstimate& estimate, double threshold) {
  compared.speedup = estimate.speedup;
  compared.verdict = verdict_of(estimate, threshold);
  if (compared.verdict != Verdict::same) compared.causes = causes_of_change(*compared.before, *compared.after);
  if (const auto line = deciding_disturbance(estimate, threshold)) compared.causes.push_back(*line);
  if (const auto line = how_memory_counted(estimate)) compared.causes.push_back(*line);
}

std::vector<std::string> warnings_of(const Results& base, const RunComparison& run) {
  std::vector<std::string> warnings;
  const std::vector<Difference> kind = machine_differences(base.machine, run.results->machine, Likeness::kind);
  if (!kind.empty()) {
    warnings.push_back(
        "the baseline comes from ANOTHER KIND OF MACHINE, so the speed-ups compare the machines as well as the code (" +
        differences_text(kind) + ")");
  }
  const auto methods_differ = [](const CaseComparison& compared) {
    return compared.speedup && compared.before->measurement.method != compared.after->measurement.method;
  };
  if (const auto first = std::ranges::find_if(run.cases, methods_differ); first != run.cases.end()) {
    warnings.push_back(
        fmt::format("the methods differ in {} ({} -> {}): plain includes the disturbed time that quiet leaves out, so "
                    "it looks slower",
                    count_text(std::ranges::count_if(run.cases, methods_differ), "case"),
                    first->before->measurement.method, first->after->measurement.method));
  }
  const auto statistics_differ = [](const CaseComparison& compared) {
    const auto means = [](const Result* result) { return result->measurement.tenth_percentile.has_value(); };
    const auto percentiles = [](const Result* result) { return holds_tenth_percentiles(result->measurement); };
    return compared.speedup && ((means(compared.before) && percentiles(compared.after)) ||
                                (percentiles(compared.before) && means(compared.after)));
  };
  if (const auto count = std::ranges::count_if(run.cases, statistics_differ); count > 0) {
    warnings.push_back(fmt::format(
        "in {}, one run is from tbench 1.0.0, whose averages are tenth percentiles; both are compared by those, which "
        "miss a kernel's rare slow calls, so repeat that run",
        count_text(count, "case")));
  }
  const auto doubts = std::ranges::count_if(run.cases, [](const CaseComparison& compared) {
    return compared.verdict == Verdict::unsure && compared.before->status == Status::noisy;
  });
  if (doubts > 0) {
    warnings.push_back(
        fmt::format("the baseline was itself noisy in {} that ended unsure; record it again on a quiet machine",
                    count_text(doubts, "case")));
  }
  const auto counts_differ = [](const CaseComparison& compared) {
    return compared.speedup && compared.before->params.has("count") && compared.after->params.has("count") &&
           compared.before->params.json()["count"] != compared.after->params.json()["count"];
  };
  if (const auto count = std::ranges::count_if(run.cases, counts_differ); count > 0) {
    warnings.push_back(
        fmt::format("`count` differs in {}; both totals are weighted by the later run's", count_text(count, "case")));
  }
  if (!base.complete)
    warnings.emplace_back("the baseline was interrupted, so cases that it never reached count as new");
  if (!run.results->complete)
    warnings.emplace_back("the run was interrupted, so cases that it never reached count as missing");
  return warnings;
}

}  // namespace

std::span<const std::string_view> enum_names(Verdict) {
  static constexpr std::string_view kNames[] = {"broken", "missing",  "slower", "unsure",
                                                "new",    "excluded", "same",   "faster"};
  return kNames;
}

std::string_view name_of(Verdict verdict) { return enum_names(verdict)[static_cast<size_t>(verdict)]; }

void require_fit_for_gate(const Results& base, std::string_view origin) {
  if (!base.complete) {
    throw UsageError(
        "{} is from a run that was stopped, so a gate would pass every case that it never reached. Finish that run "
        "with "
        "--resume, or gate on a finished one, which may be in the file whose name ends in .previous",
        origin);
  }
  if (std::ranges::none_of(base.cases, was_measured)) {
    throw UsageError("{} has no case that was measured, so a gate would pass every case. Record the baseline again",
                     origin);
  }
}

void require_directions(const RunComparison& run) {
  for (const CaseComparison& compared : run.cases) {
    if (compared.verdict == Verdict::unsure && !compared.before->better && !compared.after->better) {
      refuse_unknown_direction("--max-regression", compared.after->name);
    }
  }
}

Verdict verdict_of_race(const Speedup& speedup, double threshold) { return verdict_of({speedup}, threshold); }

RunComparison compare_runs(const Results& base, const Results& other, const CompareOptions& options) {
  RunComparison run{.results = &other, .cases = match_cases(base, other, options.ignore)};
  const BetweenRuns suite{
      .threshold = options.threshold, .case_count = other.cases.size(), .usual_spread = usual_spread(base, other)};
  std::vector<double> ratios;
  for (CaseComparison& compared : run.cases) {
    if (settle_without_speedup(compared)) continue;
    if (options.raced && compared.after->against) {
      settle_by_race(compared, options.threshold);
    } else {
      settle_by_estimate(compared, estimate_of(base, other, compared, suite), options.threshold);
    }
    if (compared.after->status == Status::excluded) {
      compared.verdict = Verdict::excluded;
      compared.causes.clear();
    } else if (compared.speedup) {
      ratios.push_back(compared.speedup->ratio);
    }
  }
  explain_changed_ids(run.cases);
  std::ranges::stable_sort(run.cases, {}, &CaseComparison::rank);
  if (!ratios.empty()) run.geomean = geometric_mean(ratios);
  run.differences = run_differences(base, run, options.ignore);
  run.warnings = warnings_of(base, run);
  return run;
}

Comparison compare_with(const Baseline& baseline, const Results& results) {
  RunComparison run = compare_runs(baseline.results, results, baseline.options);
  run.label = results.label.empty() ? "this run" : results.label;
  const std::optional<Revision>& revision = baseline.results.revision;
  return {baseline.options.raced && revision ? short_commit(revision->commit) : "baseline",
          &baseline.results,
          baseline.options,
          {std::move(run)}};
}

size_t typical_take(const Results& base, const Results& other, const CaseComparison& compared) {
  return estimate_of(base, other, compared, {}).typical;
}

int exit_code(const Comparison& comparison, bool allow_noisy) {
  Verdict worst = Verdict::same;
  for (const RunComparison& run : comparison.runs) worst = std::min(worst, run.cases.front().verdict);
  if (!comparison.options.gated) return 0;
  if (worst < Verdict::unsure) return 1;
  const auto measured_nothing = [](const RunComparison& run) {
    return std::ranges::none_of(run.results->cases, was_measured);
  };
  if (std::ranges::any_of(comparison.runs, measured_nothing)) return 3;
  return worst > Verdict::unsure || allow_noisy ? 0 : 4;
}

std::string verdict_reason(const CaseComparison& compared, double threshold) {
  if (compared.verdict == Verdict::missing) return "the baseline has this case, and this run does not";
  if (!compared.speedup) {
    const std::string cause =
        compared.causes.empty() ? "the baseline does not have this case" : compared.causes.front();
    return compared.verdict == Verdict::broken ? "the baseline measured this case, and now it is " + cause : cause;
  }
  const std::string_view opening = compared.verdict == Verdict::slower   ? "slower than the baseline"
                                   : compared.verdict == Verdict::unsure ? "perhaps slower than the baseline"
                                                                         : "against the baseline";
  const size_t takes = 1 + compared.after->retakes.size();
  return fmt::format("{}: {} in time ({} to {}{}), and {} is allowed", opening, change_text(compared.speedup->ratio),
                     change_text(compared.speedup->high), change_text(compared.speedup->low),
                     takes > 1 ? fmt::format(", from {} fresh workers", takes) : "", threshold_text(threshold));
}

}  // namespace tbench
