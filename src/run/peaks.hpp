#pragma once

#include "base/params.hpp"

namespace tbench {

enum class PeakSource {
  cache_only,   ///< measures nothing, as for a plan or a run of commands; `peaks` may be null
  cache_first,  ///< a machine's first run measures for about a third of a second
  measure,
};

/// What results keep as `machine`: `describe_machine()`, and
///   libraries: {name: version}
///   peaks: for one thread and then for all, {threads, gflops (f32), gbps (main memory), caches: [{bytes, gbps}]}
/// It starts neither OpenMP nor CUDA, so the supervisor may call it.
Params describe_machine_with_peaks(PeakSource source);

}  // namespace tbench
