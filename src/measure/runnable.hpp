#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tbench {

/// Something to time. It reads its own clock, so that what it does between iterations stays outside the timed region.
class Runnable {
 public:
  virtual ~Runnable() = default;

  /// Runs whole iterations and returns the seconds that they spent in the timed region.
  virtual double run(int64_t iterations) = 0;

  /// Told after the warm-up, before each repeat of a schedule in lockstep.
  virtual void begin_repeat() {}
  /// What runs after this belongs to no repeat.
  virtual void end_repeats() {}

  /// One iteration is also its segments, run in order; a witness can probe between them.
  virtual size_t segments() const { return 1; }
  virtual double run_segment(size_t /*index*/) { return run(1); }

  /// Of one iteration; 0 if unknown.
  virtual double flops() const { return 0; }

  /// The host memory that an iteration reads and writes.
  virtual std::vector<std::span<const std::byte>> host_memory() const { return {}; }

  /// Where other threads than the team's help the first: the longest that one of them waited for its CPU, since the
  /// last call.
  virtual std::optional<double> take_lost_seconds() { return std::nullopt; }

  /// False where the work is done elsewhere (on a GPU), so that the state of this process's CPUs says nothing of it.
  virtual bool runs_on_host() const { return true; }
};

}  // namespace tbench
