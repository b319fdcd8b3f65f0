#pragma once

// The files of a history, each boiled down to what a trend needs.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"

namespace tbench {

/// One case in one run.
struct CaseReading {
  std::string id, name, unit;
  std::optional<std::string> host;
  Status status = Status::error;
  bool is_measured = false;
  double average = 0;
  /// Where the run has both statistics. One of tbench 1.0.0 has only this one, as its average.
  std::optional<double> tenth_percentile;
  bool is_of_version_1 = false;
  bool is_command = false;
  double spread = 0;  ///< see `run_spread`
  Evidence evidence;  ///< the mean of the repeats'
};

struct RunReadings {
  std::string file;
  Results heading;  ///< without its cases
  std::vector<CaseReading> cases;
};

/// The files, and the `.json` files anywhere in the folders, each once. Throws a UsageError.
std::vector<std::string> files_in(std::span<const std::string> paths);

/// From the oldest. A file that was only found in a folder, and holds no measurements, adds to `warnings`; one that is
/// among `named` throws a UsageError.
std::vector<RunReadings> read_runs(std::span<const std::string> files, std::span<const std::string> named,
                                   std::vector<std::string>& warnings);

/// All of one case but its samples.
Result read_case(const std::string& file, size_t number);

}  // namespace tbench
