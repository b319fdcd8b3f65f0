#include "run/versus_requests.hpp"

#include "base/json_fields.hpp"
#include "measure/host_session.hpp"
#include "results/result_json.hpp"

namespace tbench {

class Rounds : public HostSession {
 public:
  using HostSession::HostSession;
};

Json answer_round(WorkerState& state, const Json& arguments) {
  if (!state.rounds) state.rounds = std::make_shared<Rounds>(*state.runnable, state.schedule, state.team);
  const double time =
      state.rounds->take_round(arguments.at("planned"), json_as<std::optional<int>>(arguments.at("cpu")));
  return {{"time", time}, {"cpu", state.rounds->cpu()}};
}

Json answer_end_rounds(WorkerState& state, const Json& /*arguments*/) {
  Timing timing = state.rounds->end_rounds();
  return result_json({.warnings = std::move(timing.warnings), .measurement = std::move(timing.measurement)});
}

}  // namespace tbench
