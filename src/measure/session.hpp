#pragma once

#include <optional>
#include <vector>

#include "measure/batcher.hpp"
#include "measure/experience.hpp"
#include "measure/measure.hpp"
#include "measure/quiet_sampler.hpp"

namespace tbench {

/// The timing of one case, from its warm-up to its Timing. It reads no clock and no file itself, so that scripted
/// times and witnesses drive every decision. Nothing in it knows the case's gates.
class Session {
 public:
  /// Warms up. The three references must outlive it.
  Session(Runnable& runnable, Schedule schedule, Witness& witness, Experience& experience);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Takes the repeats one after the other.
  Timing take_repeats();

  /// Takes one of `planned` rounds, which divide the schedule's time between them, and returns its value.
  /// More may follow the planned ones.
  double take_round(int64_t planned);
  /// Makes the repeats from consecutive rounds. There must be a round for each.
  Timing end_rounds();

 private:
  Stretch take(const Quota& quota, int64_t to_follow);
  Stretch take_plain(const Quota& quota);
  void retake_while_unsteady(const Quota& quota);
  Timing conclude();

  Runnable& runnable_;
  Schedule schedule_;
  Witness& witness_;
  Experience& experience_;
  bool witnessed_;
  Batcher batcher_;
  std::optional<QuietSampler> quiet_;
  std::vector<Stretch> stretches_;
};

}  // namespace tbench
