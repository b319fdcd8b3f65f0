#pragma once

#include "measure/witness.hpp"

namespace tbench {

/// Probes the calling thread's core, for about 40 microseconds.
Probe probe_this_core();

}  // namespace tbench
