#pragma once

// The worker's side: what it can be asked, and what it keeps between requests.

#include <memory>
#include <string_view>

#include "base/params.hpp"
#include "base/ranks.hpp"
#include "measure/runnable.hpp"

namespace tbench {

struct WorkerState {
  /// Null unless the job has several ranks. Then every rank gets each request, and the first one's reply is sent.
  Ranks* ranks = nullptr;
  /// After "prepare": the case's keys, and what to time. With ranks, it reports the time of the slowest.
  Params params;
  Runnable* runnable = nullptr;
};

struct Request {
  std::string_view name;
  Json (*answer)(WorkerState& state, const Json& arguments);
};

/// `tbench worker`: answers requests until the supervisor hangs up.
int serve_requests();

}  // namespace tbench
