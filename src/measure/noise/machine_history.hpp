#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/noise/quiet_level.hpp"

namespace tbench {

/// What earlier cases with the same number of threads have taught about this machine. It holds no time of any case.
struct MachineHistory {
  struct Clocks {
    std::string case_key;
    std::vector<double> ghz;  ///< of the latest runs

    static void fields(auto& self, auto&& field) {
      field("case", self.case_key);
      field("ghz", self.ghz);
    }
  };

  std::optional<double> quiet_level;
  std::optional<double> multiply_add_level;
  int64_t misses = 0;          ///< cases in a row that found or met no level
  int64_t vain_waits = 0;      ///< cases in a row whose patience ran out
  std::vector<Clocks> clocks;  ///< by case, since heavy vector code lowers the clock of some CPUs; the latest last

  static void fields(auto& self, auto&& field) {
    field("quiet_level", self.quiet_level);
    field("multiply_add_level", self.multiply_add_level);
    field("misses", self.misses);
    field("vain_waits", self.vain_waits);
    field("clocks", self.clocks);
  }
};

/// The name of the entry in the machine cache that keeps it, for a team that starts on this CPU.
std::string history_name(int threads, int cpu);
MachineHistory read_history(const std::string& name);

QuietLevel remembered_level(const MachineHistory& history);

/// All of `asked`, until waiting has been in vain a few times in a row.
double patience_left_by(const MachineHistory& history, double asked);

/// The most seconds to spend on that, with one thread at a time; less after each vain try. Absent once it is known,
/// and for threads that never met a lone thread's level: they always share cores, and learn their own.
std::optional<double> time_to_learn_level(const MachineHistory& history, double patience);

std::optional<double> usual_clock(const MachineHistory& history, const std::string& case_key);

void remember_level(MachineHistory& history, const QuietLevel& level);
void remember_clock(MachineHistory& history, const std::string& case_key, double ghz);

}  // namespace tbench
