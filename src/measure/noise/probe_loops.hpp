#pragma once

#include "measure/noise/witness.hpp"

namespace tbench {

/// Probes the calling thread's core, for about 40 microseconds.
Probe probe_this_core();
/// From this rate on, a kernel is watched with the probe below.
double least_dense_flops_per_cycle();
/// See `Probe::multiply_adds`.
double probe_multiply_adds_on_this_core();

}  // namespace tbench
