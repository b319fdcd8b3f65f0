#pragma once

#include "base/params.hpp"
#include "machine/peak_cache.hpp"

namespace tbench {

/// What results keep as `machine`: `describe_machine()`, and
///   libraries: {name: version}
///   peaks: for one thread and then for all, {threads, gflops (f32), gbps (main memory), caches: [{bytes, gbps}]}
/// It starts neither OpenMP nor CUDA, so the supervisor may call it. Measuring takes about a third of a second.
Params describe_machine_with_peaks(PeakSource source);

}  // namespace tbench
