#pragma once

#include <span>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "run/supervisor/host.hpp"

namespace tbench {

/// Each case as `planned`, or with the reason why it could not run on `host`, which is this machine. With `absent_gpu`
/// (see CompileOptions) the plan is for another machine with that one GPU, and `require` is not checked.
std::vector<Result> plan_cases(std::span<const Case> cases, const Host& host, const std::string& absent_gpu);

}  // namespace tbench
