#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/params.hpp"
#include "results/execution.hpp"
#include "results/work.hpp"
#include "stats/measurement.hpp"

namespace tbench {

/// `planned` is what `tbench plan` gives a case that could run.
enum class Status { pass, skipped, fail, wrong, error, noisy, planned };
enum class Better { lower, higher };
/// The gate that a `fail` or `noisy` case did not pass.
enum class Gate { max_error, limit, regression, outlier };

/// One case on one host. In JSON the fields of `measurement`, `work` and `execution` stand beside the others.
struct Result {
  std::string id;
  std::string name;
  Params params;
  /// The argument of `--case` that runs it again.
  std::string reproduce;

  Status status = Status::error;
  std::optional<Gate> gate;
  std::optional<std::string> reason;
  std::vector<std::string> warnings;

  std::string unit = "us";
  Better better = Better::lower;
  Measurement measurement;
  std::optional<double> minimum, maximum, average, max_error, threshold;
  /// The time that the machine's measured peaks allow, as a share of the time taken.
  std::optional<double> roofline;
  /// Against the case whose id is `versus_id`.
  std::optional<Speedup> speedup;
  std::optional<std::string> versus_id;

  Work work;
  Execution execution;
};

/// A results file.
struct Results {
  std::string suite;
  std::string label;
  std::string started;  ///< UTC, such as 2026-01-31T09:30:00Z
  bool complete = false;
  Params machine;
  Params hosts;  ///< under --hosts: each name's machine
  std::vector<Result> cases;
};

}  // namespace tbench
