#pragma once

// The worker's side: what it can be asked, and what it keeps between requests.

#include <optional>
#include <string_view>

#include "base/params.hpp"
#include "machine/team.hpp"
#include "measure/host_session.hpp"
#include "measure/timing_options.hpp"
#include "results/result.hpp"
#include "run/command/command_case.hpp"
#include "run/tensor/tensor_case.hpp"
#include "run/worker/ranks.hpp"

namespace tbench {

struct WorkerState {
  /// Null unless there are several ranks. Then every rank gets each request, and the first one's reply is sent.
  Job* job = nullptr;
  /// Has data when the supervisor hangs up in the middle of a request.
  int supervisor = -1;

  // From "prepare" to "finish".
  Params params;
  Team team;
  TimingOptions timing_options;
  /// With ranks, it gives the time of the slowest.
  Runnable* runnable = nullptr;
  std::optional<TimedRanks> ranks;
  std::optional<TensorCase> tensor_case;
  std::optional<Lockstep> lockstep;
  std::optional<SharedIteration> shared;  ///< by the control of `versus`
  std::optional<HostSession> rounds;      ///< of `versus`

  // From "set_up" to "tear_down".
  std::optional<CommandCase> command_case;
};

/// Throws what the request throws.
Json answer_request(WorkerState& state, std::string_view request, const Json& arguments);

}  // namespace tbench
