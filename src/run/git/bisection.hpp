#pragma once

// `tbench bisect`

#include <optional>
#include <string>
#include <vector>

#include "run/git/project.hpp"

namespace tbench {

/// One commit against another.
struct Trial {
  Revision commit;
  Revision against;
  std::string case_name;
  std::optional<Speedup> speedup;
  /// Where there is no speed-up: such as "wrong" or "does not build".
  std::string outcome;
};

enum class Finding { no_slower, step, creep, broken, unsure };

struct Bisection {
  std::string suite;
  Revision good, bad;
  std::vector<Trial> trials;
  Finding finding = Finding::unsure;
  std::string summary;
  std::vector<std::string> details;  ///< of the finding, such as what changed in the case
  std::vector<std::string> remarks;  ///< on other cases and commits
  std::optional<Revision> culprit;
};

/// `range` is GOOD..BAD, where BAD is HEAD by default. Throws a UsageError, an Error or Interrupted.
Bisection bisect(const Project& project, const std::string& range, double threshold, const ProjectFlags& flags);

}  // namespace tbench
