#pragma once

// The search of `tbench bisect` along one line of commits, apart from git and from timing.

#include <functional>
#include <optional>
#include <vector>

#include "stats/measurement.hpp"

namespace tbench {

/// The commits are numbered from the good end, which is 0.
struct Bracket {
  size_t good = 0;
  size_t bad = 0;  ///< any between the two could not be tested

  bool is_one_step() const { return bad == good + 1; }
};

/// `is_bad` gives nothing for a commit that cannot be tested. It is not asked about the ends.
Bracket narrow(Bracket bracket, const std::function<std::optional<bool>(size_t)>& is_bad);

/// Races `after` against `before` until it is clear whether it is slower by more than `threshold`, or gives up.
using RaceCommits = std::function<std::optional<Speedup>(size_t before, size_t after, double threshold)>;

enum class Slowdown { step, creep, untestable, unconfirmed };

struct SlowCommit {
  Slowdown kind;
  Bracket bracket;
  std::optional<Speedup> over_parent;
};

/// For a line whose `last` commit has the speed-up `whole` over the first, which is slower than `threshold` allows.
SlowCommit find_slow_commit(size_t last, const Speedup& whole, double threshold, const RaceCommits& race);

}  // namespace tbench
