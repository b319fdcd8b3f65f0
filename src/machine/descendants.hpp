#pragma once

#include <optional>
#include <vector>

namespace tbench {

/// What the scheduler tells of a thread. The times are since its start.
struct ThreadState {
  int id = 0;
  double running_seconds = 0;
  double queued_seconds = 0;
  /// Absent while it sleeps.
  std::optional<int> cpu;
};

/// The threads of all processes below this one.
std::vector<ThreadState> descendant_threads();

}  // namespace tbench
