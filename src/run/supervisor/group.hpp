#pragma once

#include <span>
#include <vector>

#include "results/result.hpp"
#include "run/supervisor/open_case.hpp"

namespace tbench {

/// Checks, times and judges one case, or the members of one `versus` group in turns, each in a fresh worker and with
/// its own entry of `settings`. The figures of a command share a worker. Several `hosts` make one job. Only Interrupted
/// is thrown.
std::vector<Result> run_group(std::span<const Case* const> members, std::span<const Host> hosts,
                              std::span<const CaseSettings> settings);

}  // namespace tbench
