#pragma once

// What a worker does with an `op`, `expr`, `graph` or `model` case. A reply is a Result that holds what was found out.

#include "run/worker/requests.hpp"

namespace tbench {

/// {"params", "tensor_folder"}: builds, fills and checks. The status is `wrong`, or else `planned`.
Json answer_prepare(WorkerState& state, const Json& arguments);
/// {"share"}: for the control of `versus`, gives the address of its outputs; with false, frees them.
Json answer_share_outputs(WorkerState& state, const Json& arguments);
/// That address gives the deviation of another variant.
Json answer_deviation(WorkerState& state, const Json& arguments);
/// Gives the measurement, in microseconds.
Json answer_measure(WorkerState& state, const Json& arguments);
/// For `versus`, in place of "measure". {"planned", "cpu" or null} gives {"time", "cpu"}. The first round also warms
/// up.
Json answer_round(WorkerState& state, const Json& arguments);
/// Whether the other threads of every rank went to sleep.
Json answer_rest(WorkerState& state, const Json& arguments);
/// Gives what "measure" gives.
Json answer_end_rounds(WorkerState& state, const Json& arguments);
/// {"profile"}: checks again, gives the peak memory and the ranks, and frees the case.
Json answer_finish(WorkerState& state, const Json& arguments);

}  // namespace tbench
