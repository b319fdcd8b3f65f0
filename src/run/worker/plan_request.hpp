#pragma once

#include "run/worker/requests.hpp"

namespace tbench {

/// Builds and compiles each case of a PlanRequest.
Json answer_plan(WorkerState& state, const Json& arguments);

}  // namespace tbench
