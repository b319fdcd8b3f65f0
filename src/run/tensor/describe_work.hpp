#pragma once

#include "backends/backend.hpp"
#include "results/work.hpp"
#include "workloads/workload.hpp"

namespace tbench {

/// Cost, shapes, memory and placement. The check and the profile are left empty.
Work describe_work(const Workload& workload, const Plan& plan, int threads);

}  // namespace tbench
