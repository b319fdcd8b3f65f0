#pragma once

namespace tbench {

/// `tbench worker RANKS`: answers requests until the supervisor hangs up.
int serve_requests(int rank_count);

}  // namespace tbench
