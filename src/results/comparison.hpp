#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// From the worst to the best. `added` is spelt `new`. A case that is `excluded` fails nothing.
enum class Verdict { broken, missing, slower, unsure, added, excluded, same, faster };

std::span<const std::string_view> enum_names(Verdict);
std::string_view name_of(Verdict verdict);

/// One case in two runs. It points into their Results, which must outlive it.
struct CaseComparison {
  const Result* before = nullptr;  ///< null for a new case
  const Result* after = nullptr;   ///< null for a missing one
  Verdict verdict = Verdict::same;
  /// Absent unless both runs measured it, in the same unit.
  std::optional<Speedup> speedup;
  /// What changed in the case, a short line each.
  std::vector<std::string> causes;

  const Result& either() const { return after ? *after : *before; }
  /// Sorts the worst first.
  std::pair<Verdict, double> rank() const { return {verdict, speedup ? speedup->ratio : 0}; }
};

/// Something that is not the same in two runs.
struct Difference {
  std::string what;
  std::string base;
  std::string other;

  static void fields(auto& self, auto&& field) {
    field("what", self.what);
    field("base", self.base);
    field("other", self.other);
  }
};

/// A run against the base.
struct RunComparison {
  std::string label;
  const Results* results = nullptr;
  std::vector<CaseComparison> cases;  ///< the worst first
  std::optional<double> geomean;
  std::vector<Difference> differences;
  std::vector<std::string> warnings;
};

struct CompareOptions {
  double threshold = 0.05;
  /// Whether the verdicts decide the exit code.
  bool gated = false;
  /// Keys across which cases match; `host` may be one.
  std::vector<std::string> ignore;
  /// Whether the two runs were timed in turns, so that each case has its speed-up in `Result::against`.
  bool raced = false;
};

struct Comparison {
  std::string base_label;
  const Results* base = nullptr;
  CompareOptions options;
  std::vector<RunComparison> runs;
  /// By the hour: of the base and then of each run, or none.
  std::vector<double> prices;
};

/// What `run --baseline` holds a run against. The run's file keeps it, so that a later report gives the same verdict.
struct Baseline {
  Results results;
  CompareOptions options{.gated = true};

  static void fields(auto& self, auto&& field) {
    field("threshold", self.options.threshold);
    field("ignore", self.options.ignore);
    field("raced", self.options.raced);
    Results::fields(self.results, field);
  }
};

/// Throws a UsageError if a gate on `base` would let cases through for lack of a figure to hold them against.
void require_fit_for_gate(const Results& base, std::string_view origin);

/// Throws a UsageError for a case that is in doubt only since nothing says which way is better.
void require_directions(const RunComparison& run);

/// `slower`, `unsure`, `same` or `faster`.
Verdict verdict_of_race(const Speedup& speedup, double threshold);

/// Both throw a UsageError if the runs have no case in common. What they return points into their arguments.
RunComparison compare_runs(const Results& base, const Results& other, const CompareOptions& options);
Comparison compare_with(const Baseline& baseline, const Results& results);

/// Which measurement of `after` stands best for them all: 0 for its own, or else 1 and the index of a retake.
size_t typical_take(const Results& base, const Results& other, const CaseComparison& compared);

/// 1 for a case that is slower, missing or broken, or else 4 for one that is unsure. 0 unless the comparison is gated.
int exit_code(const Comparison& comparison, bool allow_noisy);

/// Such as "slower than the baseline: +8.1% in time (+6.9% to +9.3%), and 5% is allowed".
std::string verdict_reason(const CaseComparison& compared, double threshold);

}  // namespace tbench
