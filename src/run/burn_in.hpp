#pragma once

// `run --for`: a suite is run again and again, and each case's laps become one result.

#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "run/supervisor/result_collector.hpp"
#include "suite/case.hpp"

namespace tbench {

/// One case on one host, over all laps.
class LapRecord {
 public:
  /// `at` is in seconds from the start.
  void add(Result lap, double at);
  /// The first lap that was wrong or in error, since no later one undoes that. Or else the latest lap with the most
  /// usual status, held to `max_drift`: among hundreds of laps some miss a gate by chance.
  Result summary() const;
  bool is_worth_repeating() const { return !laps_.empty() && !broken_; }

 private:
  Result summary_of_laps() const;

  std::vector<Lap> laps_;
  std::map<Status, Result> latest_;
  std::optional<Result> broken_;
  Evidence first_evidence_;
};

class BurnIn {
 public:
  /// It keeps `collector` up to date. Both that and `cases` must outlive it.
  BurnIn(std::span<const Case> cases, Seconds length, ResultCollector& collector);

  /// Counts a lap, unless the time is up or nothing is left to measure. The first one always runs.
  bool start_lap();
  /// One case's results in this lap, one for each host.
  void take(std::span<const Result> results);

  size_t laps() const { return laps_; }
  Seconds elapsed() const { return now() - started_; }

 private:
  std::map<std::string_view, size_t> numbers_;
  Seconds length_;
  ResultCollector& collector_;
  Moment started_ = now();
  size_t laps_ = 0;
  std::map<ResultCollector::Place, LapRecord> records_;
};

}  // namespace tbench
