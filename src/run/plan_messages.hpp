#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "results/result.hpp"

namespace tbench {

/// The arguments of the request "plan", whose reply is a CasePlan for each case.
struct PlanRequest {
  int rank_count = 1;
  std::string absent_gpu;  ///< see CompileOptions
  /// Their params. They agree in `threads`, `cpus` and `isa`, also with those of the worker's earlier requests.
  std::vector<Json> cases;

  static void fields(auto& self, auto&& field) {
    field("rank_count", self.rank_count);
    field("absent_gpu", self.absent_gpu);
    field("cases", self.cases);
  }
};

/// What planning adds to a Result. The rest is not sent, since a large plan spends much of its time on JSON.
struct CasePlan {
  Status status = Status::error;
  std::optional<std::string> reason;
  std::vector<std::string> warnings;
  Work work;

  static void fields(auto& self, auto&& field) {
    field("status", self.status);
    field("reason", self.reason);
    field("warnings", self.warnings);
    field("work", self.work);
  }
};

}  // namespace tbench
