#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/comparison.hpp"

namespace tbench {

/// How much two machines must have in common.
enum class Likeness {
  kind,      ///< the processor, its instruction set, and how much of it may be used
  identity,  ///< also the host's name and the libraries
  everything,
};

std::vector<Difference> machine_differences(const Params& base, const Params& other, Likeness likeness);

/// Such as "CPU: A -> B; threads: 2 -> 4".
std::string differences_text(std::span<const Difference> differences);

/// The machines, the ignored keys, the clock, and the devices and kernels of the matched cases.
std::vector<Difference> run_differences(const Results& base, const RunComparison& run,
                                        std::span<const std::string> ignore);

}  // namespace tbench
