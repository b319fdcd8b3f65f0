#pragma once

// A pool's threads spin for a while after their last work, on CPUs that another pool or process may need.

#include <functional>

namespace tbench {

/// Waits until no other thread of this process runs, and hastens that where it can. False if one still does after half
/// a second.
bool let_threads_fall_asleep();

/// Runs `work`. If that has no use for OpenMP's team, the team no longer spins, where its runtime can be told so.
void still_team_unless_used_by(const std::function<void()>& work);

}  // namespace tbench
