#pragma once

#include <optional>
#include <string>

#include "machine/load.hpp"
#include "measure/noise/host_witness.hpp"
#include "measure/session.hpp"

namespace tbench {

/// A Session on this machine: with its real witnesses, and with what earlier runs have learnt of it.
class HostSession {
 public:
  HostSession(Runnable& runnable, const TimingOptions& options, const Team& team);

  Timing take_repeats();

  /// See Session. It runs on `cpu` if it may, so that variants meet the same core.
  Round take_round(int64_t planned, std::optional<int> cpu);
  /// Where the last round ended.
  int cpu() const { return witness_.cpu(); }
  Timing end_rounds(std::span<const size_t> counted);

  std::vector<double> take_profile() { return session_.take_profile(); }

 private:
  Timing close(Timing timing);

  bool shares_machine_;  ///< with the job's other ranks, or with a GPU's driver
  std::string history_name_;
  MachineHistory history_;
  HostWitness witness_;
  Session session_;
  LoadMeter load_;
};

}  // namespace tbench
