#pragma once

// The end of a decoding loop, where the caches are full.

#include "check/check.hpp"
#include "workloads/workload.hpp"

namespace tbench {

/// After the sequences' last token. The executable has run one iteration, and is left as if it had just done so.
HostTensor last_logits(const Workload& workload, Executable& executable);

/// Runs the loop to its end as it is timed, and then its last step again under the check. Gives the failure, if any.
std::optional<std::string> check_last_token(const Workload& workload, Executable& executable,
                                            const SourceValues& sources, const CheckOptions& options);

}  // namespace tbench
