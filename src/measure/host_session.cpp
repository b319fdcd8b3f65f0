#include "measure/host_session.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "machine/machine_cache.hpp"

namespace tbench {
namespace {

/// Threads that take turns on a CPU disturb one another, and no waiting ends that.
TimingOptions options_for(TimingOptions options, const Team& team) {
  if (team.threads > team.cpus.size()) options.patience = 0;
  return options;
}

}  // namespace

HostSession::HostSession(Runnable& runnable, const TimingOptions& options, const Team& team)
    : shares_machine_(options.lockstep || !runnable.runs_on_host()),
      history_name_(history_name(team.threads, team.cpus.front())),
      history_(read_history(history_name_)),
      witness_(team, runnable, options.cold),
      session_(runnable, options_for(options, team), witness_, history_) {}

Timing HostSession::take_repeats() {
  Timing timing = session_.take_repeats();
  const double others = load_.others().value_or(0);
  if (!shares_machine_ && others > std::max(0.5, topology().cpus / 4.0)) {
    timing.warnings.emplace_back("other processes kept the machine busy, and share its caches, memory and power");
  }
  return close(std::move(timing));
}

Round HostSession::take_round(int64_t planned, std::optional<int> cpu) {
  witness_.settle(cpu);
  return session_.take_round(planned);
}

Timing HostSession::end_rounds(std::span<const size_t> counted) { return close(session_.end_rounds(counted)); }

Timing HostSession::close(Timing timing) {
  if (timing.measurement.method == "quiet") write_cached(history_name_, Json(history_));
  timing.measurement.throttled = load_.throttled();
  if (timing.measurement.throttled.value_or(0) > 0) {
    timing.warnings.push_back(
        fmt::format("the cgroup's CPU quota throttled the case for {:.3g} s; lower `threads`, or raise the quota",
                    *timing.measurement.throttled));
  }
  return timing;
}

}  // namespace tbench
