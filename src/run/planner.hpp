#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "run/host.hpp"

namespace tbench {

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

/// Each case as `planned`, or with the reason why it could not run on `host`, which is this machine. With `absent_gpu`
/// (see CompileOptions) the plan is for another machine with that one GPU, and `require` is not checked.
std::vector<Result> plan_cases(std::span<const Case> cases, const Host& host, const std::string& absent_gpu);

}  // namespace tbench
