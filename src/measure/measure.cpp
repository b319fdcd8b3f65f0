#include "measure/measure.hpp"

#include "measure/host_session.hpp"

namespace tbench {

Timing measure(Runnable& runnable, const Schedule& schedule, const Team& team) {
  return HostSession(runnable, schedule, team).take_repeats();
}

}  // namespace tbench
