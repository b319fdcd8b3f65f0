#pragma once

// What a worker does with an `op`, `expr`, `graph` or `model` case. A reply is a Result that holds what was found out.

#include "run/requests.hpp"

namespace tbench {

/// {"cases": [params], "rank_count", "absent_gpu"}: a list of CasePlans. The cases must agree in `threads`, `cpus` and
/// `isa`, and so must those of later requests.
Json answer_plan(WorkerState& state, const Json& arguments);

/// {"params", "tensor_folder"}: builds, fills and checks. The status is `wrong`, or else `planned`.
Json answer_prepare(WorkerState& state, const Json& arguments);
/// Gives the measurement, in microseconds.
Json answer_measure(WorkerState& state, const Json& arguments);
/// {"profile"}: checks again, gives the peak memory and the ranks, and frees the case.
Json answer_finish(WorkerState& state, const Json& arguments);

}  // namespace tbench
