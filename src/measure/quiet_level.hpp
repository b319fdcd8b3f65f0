#pragma once

#include <optional>
#include <vector>

namespace tbench {

/// The ratio that a probe gives on a core that nobody shares. It differs between CPUs, and so is learnt.
/// It is not the lowest ratio seen, which an interrupt can make; but it is sharp, where a shared core's ratio wanders.
/// So it is the lowest ratio on which a run of probes agrees. A level from a busy hour gives way to a lower one.
class QuietLevel {
 public:
  static constexpr int kRunLength = 16;

  explicit QuietLevel(std::optional<double> remembered) : sharp_(remembered), remembered_(remembered.has_value()) {}

  void observe(double ratio);

  /// The share by which `ratio` lies above the level; 0 for a quiet one.
  double contention(double ratio) const;

  /// What is worth remembering: not a new level below which a whole run lay, since a busy core can be steady too.
  std::optional<double> sharp() const;
  /// Whether several runs have agreed on it.
  bool is_confirmed() const;
  /// Whether any run of probes was quiet for the most part.
  bool was_met() const { return lowest_run_ && contention(*lowest_run_) == 0; }

 private:
  std::optional<double> sharp_;
  bool remembered_;
  int runs_at_level_ = 0;
  /// The lowest median of a run. It stands in where probes seldom agree.
  std::optional<double> lowest_run_;
  std::vector<double> run_;
};

}  // namespace tbench
