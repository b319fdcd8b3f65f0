#pragma once

#include <exception>
#include <string>
#include <vector>

#include "results/result.hpp"
#include "suite/case.hpp"

namespace tbench {

/// A case's result before anything is known. Its `params` are for reports: `env` lacks the values of variables.
Result blank_result(const Case& one);
/// Sets the status and the reason for what the case threw.
void record_failure(Result& result, const std::exception& failure);
/// Leaves out those that `result` has.
void add_warnings(Result& result, const std::vector<std::string>& warnings);

}  // namespace tbench
