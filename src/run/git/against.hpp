#pragma once

// `run --against REV`

#include "results/comparison.hpp"
#include "run/git/project.hpp"
#include "run/git/relocation.hpp"
#include "run/supervisor/supervisor.hpp"

namespace tbench {

class RevisionGate {
 public:
  /// Builds both sides. `outputs` are the files that the run writes.
  RevisionGate(const Project& project, const std::string& revision, double threshold,
               std::span<const std::filesystem::path> outputs);

  const Suite& suite() const { return suite_; }
  const Revision& head() const { return head_; }

  /// In place of `run_cases`: `collector` gets the working tree's results.
  void run(std::span<const Case> cases, std::span<const Host> hosts, const CaseSettings& settings,
           ResultCollector& collector, const RunListener& listener);

  /// For the results of a whole run. The comparison points into them and into this.
  Comparison judge(Results& results, std::span<const Case> cases);

 private:
  Baseline baseline_;
  Revision head_;
  Checkout after_;
  Suite suite_;
  Checkout before_;
  Relocation relocation_;
};

}  // namespace tbench
