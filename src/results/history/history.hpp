#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "results/history/saved_runs.hpp"

namespace tbench {

constexpr std::string_view kHistoryFormat = "tbench-history";

/// A step, or a creep over several runs.
struct TrendChange {
  size_t before = 0, first = 0, last = 0;  ///< of the trend's points, as in LevelChange
  bool is_creep = false;
  /// Of the new level over the old. Where it is not known which way is better, as if that were lower.
  Speedup speedup;
  std::vector<std::string> causes;
};

/// One case on one kind of machine, through the runs that measured it.
struct Trend {
  struct Point {
    size_t run;
    double value;
    double at_usual_clock;
    double level;  ///< the mean of the stretch of runs that it belongs to, at the usual clock
    bool counts;   ///< false if the machine disturbed it
  };

  std::string id, name, unit;
  std::optional<std::string> host;
  std::optional<Better> better;
  size_t machine = 0;
  std::vector<Point> points;
  std::vector<TrendChange> changes;
  std::vector<std::string> notes;
};

struct History {
  std::vector<RunReadings> runs;      ///< from the oldest, without their cases
  std::vector<std::string> machines;  ///< a name for each kind
  std::vector<Trend> trends;          ///< by machine, and then those with the worst change first
  double least_change = 0;
  std::vector<std::string> warnings;
};

/// `selects` takes a case's name and id. Throws a UsageError if no case is left.
History history_of(std::vector<RunReadings> runs, double least_change,
                   const std::function<bool(const std::string&, const std::string&)>& selects);

/// The run's commit, or else its file.
std::string run_title(const RunReadings& run);

}  // namespace tbench
