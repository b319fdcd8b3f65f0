#pragma once

#include <optional>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "stats/between_runs.hpp"

namespace tbench {

/// A kernel that gave way to another.
struct KernelChange {
  std::string before;
  std::string after;
  std::vector<std::string> nodes;
};

/// Of the nodes that both runs have, with the change that concerns the most nodes first.
std::vector<KernelChange> kernel_changes(const Work& before, const Work& after);

/// Where the speed-up is not the ratio of the real times: what that is, and why.
std::optional<std::string> how_memory_counted(const SpeedupEstimate& estimate);

/// Names the part of `disturbance` that can have slowed `run` the most.
std::string largest_disturbance(std::string_view run, const Disturbance& disturbance);

/// What changed in a case that both runs measured, a short line each: threads, device, kernels, fusion, the nodes that
/// took the time, and the share of the roofline.
std::vector<std::string> causes_of_change(const Result& before, const Result& after);

}  // namespace tbench
