#pragma once

namespace tbench {

struct Handover;

/// `tbench worker RANKS`: answers requests until the supervisor hangs up.
int serve_requests(int rank_count);
/// The same, in the interpreter that such a worker has become.
int resume_serving(const Handover& handover);

}  // namespace tbench
