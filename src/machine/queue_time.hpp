#pragma once

#include "base/descriptor.hpp"

namespace tbench {

/// Any thread may read it.
Descriptor scheduler_statistics_of_this_thread();

/// How long that thread has waited for a CPU since it began; 0 where the kernel does not tell.
double seconds_queued(const Descriptor& statistics);

}  // namespace tbench
