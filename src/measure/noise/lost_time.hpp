#pragma once

namespace tbench {

/// Seconds for which the calling thread, since it last asked, wanted a CPU and had none: another process had it, or the
/// hypervisor, or the cgroup's quota was spent. Time in which the thread chose to sleep does not count.
double time_lost_by_this_thread();

}  // namespace tbench
