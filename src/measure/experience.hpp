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

/// The name of the note that keeps it, for a team that starts on this CPU.
std::string experience_note(int threads, int cpu);
Experience read_experience(const std::string& note);

QuietLevel remembered_level(const Experience& experience);

/// All of `asked`, until waiting has been in vain a few times in a row.
double patience_left_by(const Experience& experience, double asked);

/// The most seconds to spend on that, with one thread at a time; less after each vain try. Absent once it is known,
/// and for threads that never met a lone thread's level: they always share cores, and learn their own.
std::optional<double> time_to_learn_level(const Experience& experience, double patience);

std::optional<double> usual_clock(const Experience& experience, const std::string& case_key);

void note_level(Experience& experience, const QuietLevel& level);
void note_clock(Experience& experience, const std::string& case_key, double ghz);

}  // namespace tbench
