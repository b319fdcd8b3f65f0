#pragma once

// Runs a suite's cases, one group after the other, on this machine or on every host at once.

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "run/supervisor/host.hpp"
#include "run/supervisor/open_case.hpp"
#include "run/supervisor/result_collector.hpp"

namespace tbench {

/// Told of a run as it goes, by one thread at a time. Either may be empty.
struct RunListener {
  std::function<void(const Case& next)> starting;
  /// The results of one case: one for each host.
  std::function<void(std::span<const Result> results)> finished;
};

/// This machine if `names` is empty.
std::vector<Host> meet_hosts(const std::vector<std::string>& names, std::span<const Case> cases);

/// Enters the results of an earlier run that are of these cases and hosts.
void restore_results(std::vector<Result> earlier, std::span<const Case> cases, std::span<const Host> hosts,
                     ResultCollector& collector);

/// The numbers of the cases that `collector` lacks, in groups that are timed together. A group is run whole or not at
/// all.
std::vector<std::vector<size_t>> groups_to_run(std::span<const Case> cases, std::span<const Host> hosts,
                                               const ResultCollector& collector);

/// Runs those groups. Tensors are saved below `settings.tensor_folder`, under each case's number. Throws Interrupted.
void run_cases(std::span<const Case> cases, std::span<Host> hosts, const CaseSettings& settings,
               ResultCollector& collector, const RunListener& listener = {});

}  // namespace tbench
