#pragma once

// The worker's side of `versus`, between "prepare" and "finish".

#include "run/requests.hpp"

namespace tbench {

/// {planned, cpu or null} gives {time, cpu}. The first round also warms up.
Json answer_round(WorkerState& state, const Json& arguments);

/// Gives what "measure" gives.
Json answer_end_rounds(WorkerState& state, const Json& arguments);

}  // namespace tbench
