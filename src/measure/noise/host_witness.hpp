#pragma once

#include <vector>

#include "machine/team.hpp"
#include "measure/noise/witness.hpp"
#include "measure/runnable.hpp"

namespace tbench {

/// Watches the CPUs of a team. While it lives, a lone thread is pinned, unless the work is done elsewhere.
class HostWitness final : public Witness {
 public:
  /// With `cold`, the pass over memory also starts from empty caches.
  HostWitness(const Team& team, Runnable& runnable, bool cold);
  ~HostWitness() override;

  double now() override;
  Probe probe() override;
  double probe_multiply_adds() override;
  std::vector<double> probe_alone(int count) override;
  double lost_time() override;
  int threads() const override { return team_.threads; }
  std::optional<double> pass_over_memory() override;
  bool move() override;

  /// The first thread's.
  int cpu() const { return places_.front(); }
  /// Puts the first thread in its place, which for a lone thread becomes `wanted` if that is one of its CPUs.
  void settle(std::optional<int> wanted);

 private:
  Team team_;
  Runnable& runnable_;
  bool on_host_;
  bool cold_;
  std::vector<std::span<const std::byte>> memory_;
  /// Where the first thread is, then where it may move.
  std::vector<int> places_;
  /// For each thread: whether its probe can be held against the first core's quiet level.
  std::vector<bool> comparable_;
  int turns_alone_ = 0;
};

}  // namespace tbench
