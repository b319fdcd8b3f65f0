#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "measure/quiet_level.hpp"

namespace tbench {

/// What earlier cases with the same number of threads have taught about this machine. It holds no time of any case.
struct Experience {
  struct Clocks {
    std::string case_key;
    std::vector<double> ghz;  ///< of the latest runs

    static void fields(auto& self, auto&& field) {
      field("case", self.case_key);
      field("ghz", self.ghz);
    }
  };

  std::optional<double> quiet_level;
  int64_t misses = 0;          ///< cases in a row that never met the level
  int64_t vain_waits = 0;      ///< cases in a row whose patience ran out
  std::vector<Clocks> clocks;  ///< by case, since heavy vector code lowers the clock of some CPUs; the latest last

  static void fields(auto& self, auto&& field) {
    field("quiet_level", self.quiet_level);
    field("misses", self.misses);
    field("vain_waits", self.vain_waits);
    field("clocks", self.clocks);
  }
};

/// All of `asked`, until waiting has been in vain a few times in a row.
double patience_left_by(const Experience& experience, double asked);

/// True until a level is known. Threads that never met a lone thread's level always share cores, and learn their own.
bool seeks_level_alone(const Experience& experience);

std::optional<double> usual_clock(const Experience& experience, const std::string& case_key);

void note_level(Experience& experience, const QuietLevel& level);
void note_clock(Experience& experience, const std::string& case_key, double ghz);

}  // namespace tbench
