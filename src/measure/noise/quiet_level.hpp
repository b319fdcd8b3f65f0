#pragma once

#include <optional>
#include <vector>

#include "measure/noise/witness.hpp"

namespace tbench {

/// The ratio that a probe gives on a core that nobody shares. It differs between CPUs, and so is learnt.
/// It is not the lowest ratio seen, which an interrupt can make; but it is sharp, where a shared core's ratio wanders.
/// So it is the lowest ratio on which a run of probes agrees. A level from a busy hour gives way to a lower one.
/// The multiply-adds are less sharp, and move further: their level is the lowest median of a run.
class QuietLevel {
 public:
  static constexpr int kRunLength = 16;

  explicit QuietLevel(std::optional<double> remembered, std::optional<double> multiply_adds = std::nullopt)
      : sharp_(remembered), remembered_(remembered.has_value()), multiply_adds_(multiply_adds) {}

  void observe(double ratio);
  void observe_multiply_adds(double ratio);

  /// The share by which the worse of the probe's ratios lies above its level; 0 for a quiet one.
  double contention(const Probe& probe) const;
  /// The share of time that a kernel may lose, on average, on a core that gives this probe.
  double slowdown(const Probe& probe) const;
  /// The same for the code that suffers most.
  double worst_slowdown(const Probe& probe) const;

  /// What is worth remembering: not a new level below which a whole run lay, since a busy core can be steady too.
  std::optional<double> sharp() const;
  std::optional<double> multiply_adds() const { return multiply_adds_; }
  /// Whether several runs have agreed on it.
  bool is_confirmed() const;
  /// Whether any run of probes was quiet for the most part.
  bool was_met() const { return lowest_run_ && contention({*lowest_run_, 0, lowest_multiply_adds_.value_or(0)}) == 0; }

 private:
  std::optional<double> sharp_;
  bool remembered_;
  int runs_at_level_ = 0;
  /// The lowest median of a run. It stands in where probes seldom agree.
  std::optional<double> lowest_run_;
  std::optional<double> multiply_adds_;
  std::optional<double> lowest_multiply_adds_;  ///< since it was remembered
  std::vector<double> run_, run_of_multiply_adds_;
};

}  // namespace tbench
