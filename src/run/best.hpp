#pragma once

#include <span>

#include "results/result.hpp"
#include "suite/case.hpp"

namespace tbench {

/// For a finished run: marks the winner of each sweep that has `best`, on each host. Where no row is within its
/// `limit`, and none may be on a quiet machine, those that were `excluded` fail.
void choose_best(std::span<Result> results, std::span<const Case> cases);

}  // namespace tbench
